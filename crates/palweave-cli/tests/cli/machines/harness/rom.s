| A minimal Atari ROM that runs TEST.PRG. It draws a test pattern as the desktop, starts the program
| in user mode, reports a key on call number KEY_FRAME of Crawio, and idles after the program exits.
| The key is reported only if the ROM's VBL handler has run in every frame, which tests chaining.
| Cconws turns the screen white, to show that a message was printed.
        .text
rom:    bra.s   reset
        .word   0x0206+IS_FALCON*0x01fe
        .long   0xe00000+reset-rom, 0xe00000
        .org    0x1c
        .word   3                       | PAL
        .org    0x40

DESKTOP = 0xe0000
KEY_TIMER   = 0x600
VBL_COUNT  = 0x604
PROGRAM = 0x8000

        .macro  vector address,code
        lea     \code(pc),a0
        move.l  a0,\address
        .endm

reset:  move.w  #0x2700,sr
        move.b  #5,0xffff8001.w
        lea     0x4000.w,sp
        vector  0x28,linea
        vector  0x68,ignore_interrupt
        vector  0x70,handle_vbl
        vector  0x84,gemdos
        vector  0xb8,vsync
        move.w  #KEY_FRAME,KEY_TIMER
        clr.w   VBL_COUNT
        clr.l   0x5a0.w
        .if     VIDEO_TYPE              | like TOS 1.0, an ST gets no cookie jar
        vector  0x5a0,cookie_jar
        .endif
        bset    #6,0xfffffa09.w         | keyboard interrupt enabled but masked

        lea     DESKTOP,a0
        move.l  a0,0x44e.w
        move.b  #DESKTOP>>16,0xffff8201.w
        clr.b   0xffff8203.w
        move.w  #31999,d0
1:      move.w  d0,(a0)+
        dbra    d0,1b
        .if     IS_FALCON
        lea     mode(pc),a0
1:      move.w  (a0)+,a1
        move.w  (a0)+,(a1)
        tst.w   (a0)
        bne.s   1b
        lea     0xffff9800.w,a0
        move.w  #255,d0
        .else
        move.b  #2,0xffff820a.w
        move.b  #1,0xffff8260.w         | 640x200, so that the mode must be restored
        lea     0xffff8240.w,a0
        moveq   #7,d0
        .endif
1:      add.l   #0x13250467,d1
        move.l  d1,(a0)+
        dbra    d0,1b

        lea     file+28(pc),a0
        lea     PROGRAM,a1
        move.l  file+2(pc),d0
1:      move.l  (a0)+,(a1)+
        subq.l  #4,d0
        bgt.s   1b
        .rept   3
        stop    #0x2300
        .endr
        move.w  #0x0300,sr
        lea     0x6000.w,sp
        clr.l   -(sp)
        jmp     PROGRAM

handle_vbl:
        addq.w  #1,VBL_COUNT
ignore_interrupt:
        rte

vsync:  move.w  #0x2300,sr
        move.w  VBL_COUNT,d0
1:      cmp.w   VBL_COUNT,d0
        beq.s   1b
        rte

linea:  lea     size+12(pc),a0
        addq.l  #2,2(sp)
        rte

FRAME_SIZE = 6+2*IS_FALCON
gemdos: lea     FRAME_SIZE(sp),a0
        btst    #5,(sp)
        bne.s   1f
        move.l  usp,a0
1:      move.w  (a0),d0
        beq.s   idle
        cmp.w   #0x20,d0
        beq.s   super
        cmp.w   #9,d0
        beq.s   cconws
        moveq   #0,d0                   | Crawio
        subq.w  #1,KEY_TIMER
        bne.s   1f
        cmp.w   #KEY_FRAME,VBL_COUNT
        scc     d0
1:      rte
cconws: lea     0xffff8240.w,a0
        moveq   #15,d0
1:      move.w  #0xfff,(a0)+
        dbra    d0,1b
        rte
idle:   stop    #0x2300
        bra.s   idle
| Enters supervisor mode on the user stack, or leaves it.
super:  lea     FRAME_SIZE(sp),a1
        move.l  a1,d0
        bchg    #5,(sp)
        beq.s   1f
        move.l  a0,usp
        move.l  2(a0),a0
1:      .rept   FRAME_SIZE/2
        move.w  -(a1),-(a0)
        .endr
        move.l  a0,sp
        rte

cookie_jar:
        .ascii  "_CPU"
        .long   0
        .ascii  "_VDO"
        .long   VIDEO_TYPE<<16, 0, 3
size:   .word   320, 0, 0, 0, 200
| 320x200 in 256 colours, with different timings from the player's.
mode:   .word   0x8282,0xc7, 0x8284,0xa0, 0x8286,0x1f, 0x8288,0x2ba, 0x828a,0x89, 0x828c,0xab
        .word   0x82a2,0x271, 0x82a4,0x265, 0x82a6,0x2f, 0x82a8,0x81, 0x82aa,0x211, 0x82ac,0x26b
        .word   0x820a,0x200, 0x82c0,0x185, 0x8266,0, 0x8266,0x10, 0x82c2,0, 0x8210,160, 0
file:   .incbin "TEST.PRG"
        .org    0x80000
