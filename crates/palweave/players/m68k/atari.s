| The ST, STE and Falcon player. Each frame is prepared in the back buffer, and the vertical blank
| (VBL) handler copies its colours. It then chains to the system's handler, which deselects the
| floppy drive. The player uses GEMDOS only for Super and the console.
        bra.w   start
        .include "stream.i"

P_ROW_SIZE  = P_MACHINE                 | bytes per screen row
P_IS_FALCON = P_MACHINE+4
P_RGB_MODE  = P_MACHINE+8               | per monitor type: the offset of (register, value) pairs
P_VGA_MODE  = P_MACHINE+12              | terminated by 0; 0 if that monitor cannot show the mode

NEXT_COLORS = V_MACHINE                 | the colours for the next blank
OLD_COLORS  = NEXT_COLORS+1024          | the Falcon's colours, then the ST's
OLD_VIDEL   = OLD_COLORS+1024+32
IS_PENDING  = OLD_VIDEL+64
STACK       = 8192

VBL_VECTOR = 0x70
SCREENPT   = 0x45e                      | if not 0, the system's VBL handler shows this address
COOKIE_JAR = 0x5a0

        .macro  gemdos number,bytes
        move.w  #\number,-(sp)
        trap    #1
        addq.l  #\bytes,sp
        .endm

start:  bsr.w   load_pointers
        lea     STACK(a5),sp
        clr.l   -(sp)
        gemdos  0x20,6                  | Super
        move.l  d0,-(sp)
        bsr.w   init_player
        bsr.w   check_machine
        bne.w   fail_machine
        bsr.w   check_monitor
        beq.w   fail_monitor

        move.l  SCREENPT.w,-(sp)
        clr.l   SCREENPT.w
        move.b  0xffff8201.w,-(sp)
        move.b  0xffff8203.w,-(sp)
        move.b  0xffff820a.w,-(sp)
        move.b  0xffff8260.w,-(sp)
        movem.l 0xffff8240.w,d0-d7
        movem.l d0-d7,OLD_COLORS+1024(a5)
        clr.w   IS_PENDING(a5)
        lea     variables_pointer(pc),a0
        move.l  a5,(a0)
        lea     old_vbl_handler(pc),a0
        move.l  VBL_VECTOR.w,(a0)
        lea     handle_vbl(pc),a0
        move.l  a0,VBL_VECTOR.w
        move.w  #0x2300,sr
        move.l  params+P_IS_FALCON(pc),d0
        beq.s   2f
        move.b  0xffff820d.w,OLD_VIDEL+62(a5)
        lea     0xffff9800.w,a0
        lea     OLD_COLORS(a5),a1
        bsr.w   copy_palette
        lea     videl_registers(pc),a0
        lea     OLD_VIDEL(a5),a1
1:      move.w  (a0)+,d0
        beq.s   2f
        move.w  d0,a2
        move.w  (a2),(a1)+
        bra.s   1b

| Set all colours to black during the mode change.
2:      lea     NEXT_COLORS(a5),a0
        move.w  #255,d0
3:      clr.l   (a0)+
        dbra    d0,3b
        bsr.w   present_frame
        move.l  params+P_IS_FALCON(pc),d0
        bne.s   4f
        move.b  #2,0xffff820a.w             | 50 Hz
        clr.b   0xffff8260.w                | 320x200
        bra.s   main_loop
4:      move.w  (a6)+,d0
        beq.s   main_loop
        move.w  d0,a0
        move.w  (a6)+,(a0)
        bra.s   4b

main_loop:
        bsr.w   run_tracks
        lea     MAP(a5),a0
        lea     NEXT_COLORS(a5),a1
        move.w  ENTRY_COUNT(a4),d1
        subq.w  #1,d1
        move.l  params+P_IS_FALCON(pc),d0
        bne.s   2f
1:      move.l  (a0)+,d0                | [44 per colour]
        move.w  COLORS+2(a5,d0.w),(a1)+
        dbra    d1,1b
        bra.s   3f
2:      move.l  (a0)+,d0
        move.l  COLORS(a5,d0.w),(a1)+
        dbra    d1,2b
3:      bsr.w   present_frame
        btst    #6,0xfffffa09.w         | skip GEMDOS if the keyboard interrupt is disabled
        beq.s   main_loop
        move.w  #0xff,-(sp)
        gemdos  6,4                     | Crawio: a key, if there is one
        tst.l   d0
        beq.s   main_loop

        move.l  params+P_IS_FALCON(pc),d0
        bne.s   1f
        bsr.w   present_frame           | change an ST's mode only during the blank
        move.b  (sp)+,0xffff8260.w
        bra.s   4f
1:      lea     OLD_COLORS(a5),a0
        lea     0xffff9800.w,a1
        bsr.w   copy_palette
        clr.w   0xffff8266.w
        move.b  (sp)+,d1
        lea     videl_registers(pc),a0
        lea     OLD_VIDEL(a5),a1
        move.w  (a1)+,0xffff8266.w
        addq.l  #2,a0
        cmp.w   #0xb0,OLD_VIDEL+2(a5)   | a short line period means an ST-compatible mode
        bcc.s   2f
        move.b  d1,0xffff8260.w
2:      move.w  (a0)+,d0
        beq.s   4f
        move.w  d0,a2
        move.w  (a1)+,(a2)
        bra.s   2b
4:      move.b  (sp)+,0xffff820a.w
        move.b  (sp)+,0xffff8203.w
        move.b  (sp)+,0xffff8201.w
        move.l  params+P_IS_FALCON(pc),d0
        beq.s   5f
        move.b  OLD_VIDEL+62(a5),0xffff820d.w
5:      movem.l OLD_COLORS+1024(a5),d0-d7
        movem.l d0-d7,0xffff8240.w
        move.l  old_vbl_handler(pc),VBL_VECTOR.w
        move.l  (sp)+,SCREENPT.w
exit:   gemdos  0x20,6                  | Super, with the stack pointer that it returned
        gemdos  0,2                     | Pterm0

fail_machine:
        pea     machine_message(pc)
        bra.s   1f
fail_monitor:
        pea     monitor_message(pc)
1:      gemdos  9,6                     | Cconws
        gemdos  7,2                     | Crawcin
        bra.s   exit

| Zero flag set unless the program is for a Falcon and the _VDO cookie reports other hardware, where
| accessing a Falcon register would be a bus error. An ST with an early TOS has no cookie jar.
check_machine:
        move.l  params+P_IS_FALCON(pc),d0
        beq.s   3f
        move.l  COOKIE_JAR.w,d0
        beq.s   2f
        move.l  d0,a0
1:      move.l  (a0)+,d0
        beq.s   2f
        addq.l  #4,a0
        cmp.l   #0x5f56444f,d0          | "_VDO"
        bne.s   1b
        cmp.w   #3,-4(a0)
        rts
2:      moveq   #1,d0
3:      rts

| Zero flag set if the monitor cannot show the picture; otherwise a6 = the Falcon's mode table.
check_monitor:
        lea     params(pc),a6
        tst.l   P_IS_FALCON(a6)
        bne.s   1f
        moveq   #3,d0
        and.b   0xffff8260.w,d0
        subq.b  #2,d0
        rts
1:      move.b  0xffff8006.w,d1
        lsr.b   #6,d1                   | 0 mono, 1 RGB, 2 VGA, 3 television
        beq.s   3f
        move.l  P_RGB_MODE(a6),d0
        subq.b  #2,d1
        bne.s   2f
        move.l  #(5<<20)/6+1,BLANK_TICKS(a5) | 60 Hz
        move.l  P_VGA_MODE(a6),d0
2:      add.l   d0,a6
        tst.l   d0
3:      rts

| Queues the front buffer and the prepared colours for the next blank, and waits for it.
| An ST latches the screen address before the interrupt; a Falcon's is set in the handler.
present_frame:
        move.l  params+P_IS_FALCON(pc),d0
        bne.s   1f
        move.b  FRONT+1(a5),0xffff8201.w
        move.b  FRONT+2(a5),0xffff8203.w
1:      st      IS_PENDING(a5)
2:      tst.b   IS_PENDING(a5)
        bne.s   2b
        rts

| [An ST's last colour is written by cycle 424 of the frame; the picture starts after 32,256.]
handle_vbl:
        movem.l d0/a0-a1,-(sp)
        move.l  variables_pointer(pc),a0
        bclr    #0,IS_PENDING(a0)
        beq.s   2f
        clr.b   IS_PENDING(a0)
        lea     NEXT_COLORS(a0),a0
        move.l  params+P_IS_FALCON(pc),d0
        bne.s   1f
        lea     0xffff8240.w,a1
        .rept   8
        move.l  (a0)+,(a1)+
        .endr
        bra.s   2f
1:      lea     0xffff8200.w,a1
        move.l  FRONT-NEXT_COLORS(a0),d0
        movep.l d0,3(a1)                | the video counter, in case it has already latched
        lsr.l   #8,d0
        movep.w d0,1(a1)
        clr.b   13(a1)
        lea     0xffff9800.w,a1
        bsr.s   copy_palette
2:      movem.l (sp)+,d0/a0-a1
        move.l  old_vbl_handler(pc),-(sp)
        rts

copy_palette:
        moveq   #63,d0
1:      .rept   4
        move.l  (a0)+,(a1)+
        .endr
        dbra    d0,1b
        rts

| Copies d0 words down one column of one plane, from word d1 of the screen. [22 per word]
op_draw:
        add.l   d1,d1
        add.l   BACK(a5),d1
        move.l  d1,a1
        move.w  params+P_ROW_SIZE+2(pc),d2
        moveq   #7,d1
        and.w   d0,d1
        lsr.w   #3,d0
        lsl.w   #2,d1
        neg.w   d1
        jmp     2f(pc,d1.w)
1:      .rept   8
        move.w  (a0)+,(a1)
        add.w   d2,a1
        .endr
2:      dbra    d0,1b
        rts

old_vbl_handler:
        .long   0
variables_pointer:
        .long   0
| The Videl registers to restore, in order: writing 0x8266 resets those after it.
videl_registers:
        .word   0x8266, 0x8282, 0x8284, 0x8286, 0x8288, 0x828a, 0x828c, 0x82a2, 0x82a4, 0x82a6
        .word   0x82a8, 0x82aa, 0x82ac, 0x82c0, 0x82c2, 0x820e, 0x8210, 0
machine_message:
        .asciz  "This program needs a Falcon.\r\n"
monitor_message:
        .asciz  "This monitor cannot show the picture.\r\n"
        .balign 4,0
params:
