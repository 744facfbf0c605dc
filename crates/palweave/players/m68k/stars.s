| A starfield for a Falcon in any 256-colour mode, in at most 126 bytes. Every row is the ramp of
| entries 1 to 255 at a random offset, and a star is one lit entry that moves along the palette.
        move.w  #0x20,-(sp)             | Super(0): a program starts with a zero on its stack
        trap    #1
        .word   0xa000                  | Line A: a0 points just past the screen's size
        move.l  0x44e.w,a1
        move.w  -4(a0),d7
row_loop:
        add.w   d7,d5                   | a middle-square random number
        mulu.w  d5,d5
        ror.l   #7,d5
        move.w  -12(a0),d4
pixel_loop:
        addq.b  #1,d5
        beq.s   pixel_loop              | entry 0 stays black
        move.b  d5,d0
        moveq   #7,d1
plane_loop:
        lsr.b   #1,d0
        roxl.w  (a1)+
        dbra    d1,plane_loop
        subq.w  #1,d4
        moveq   #15,d0
        and.w   d4,d0
        beq.s   1f
        lea     -16(a1),a1              | sixteen pixels share the same eight words
1:      tst.w   d4
        bne.s   pixel_loop
        subq.w  #1,d7
        bne.s   row_loop

        move.w  #37,-(sp)
frame_loop:
        trap    #14                     | Vsync
        lea     0xffff9800.w,a0
        move.l  a0,a1
1:      clr.l   (a1)+
        addq.b  #1,d7
        bne.s   1b
        addq.w  #1,d6
        moveq   #11,d1
star_loop:
        moveq   #3,d0
        and.w   d1,d0
        addq.w  #1,d0                   | its plane, 1 to 4, is both its speed and its brightness
        move.l  #0x3f3f003f,d2
        mulu.l  d0,d2
        moveq   #43,d3
        mulu.w  d1,d3
        add.w   d6,d3
        mulu.w  d3,d0
        divu.w  #255,d0
        swap    d0
        or.l    d2,4(a0,d0.w*4)         | overlapping stars combine
        dbra    d1,star_loop
        bra.s   frame_loop
