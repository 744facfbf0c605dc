| An Amiga boot block that starts DOS, which then runs s/startup-sequence.
        .ascii  "DOS\0"
        .long   0                       | the checksum is filled in later
        .long   880                     | the root block
        lea     dos_name(pc),a1
        jsr     -96(a6)                 | FindResident
        tst.l   d0
        beq.s   1f
        move.l  d0,a0
        move.l  22(a0),a0               | rt_Init
        moveq   #0,d0
        rts
1:      moveq   #-1,d0
        rts
dos_name:
        .asciz  "dos.library"
