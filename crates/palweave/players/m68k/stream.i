| Plays a command stream (docs/data.md) on a 68000. The including file defines `op_draw`, and ends with the
| label `params`, where palweave appends the longs below. Figures in brackets are clock cycles.
|
| Throughout: a4 = the stream, a5 = the variables.

| Parameters. Offsets are relative to `params`.
P_STREAM      = 0
P_SCREEN      = 4                       | preceded by 256 bytes of alignment space
P_SCREEN_SIZE = 8                       | in bytes
P_BACK_OFFSET = 12                      | from the front to the back buffer; 0 for a static bitmap
P_VARIABLES   = 16
P_MACHINE     = 20

| Variables.
COLORS      = 0
MAP         = 1024
TRACKS      = 2048                      | per track: ticks until its next operation, and its address
FRONT       = TRACKS+8*264
BACK        = FRONT+4
BLANK_TICKS = BACK+4                    | ticks per vertical blank
V_MACHINE   = BLANK_TICKS+4

ENTRY_COUNT = 2                         | low words of the stream's header
TRACK_COUNT = 6

| Sets a4 and a5.
load_pointers:
        lea     params(pc),a4
        move.l  P_VARIABLES(a4),a5
        add.l   a4,a5
        add.l   P_STREAM(a4),a4
        rts

| Resets the tracks, and copies the initial screen to both buffers.
init_player:
        move.l  #1<<20,BLANK_TICKS(a5)
        move.l  8(a4),a0
        add.l   a4,a0
        lea     TRACKS(a5),a1
        move.w  TRACK_COUNT(a4),d0
        subq.w  #1,d0
1:      clr.l   (a1)+
        move.l  (a0)+,d1
        add.l   a4,d1
        move.l  d1,(a1)+
        dbra    d0,1b
        lea     params(pc),a2
        move.l  P_SCREEN(a2),a0
        add.l   a2,a0
        move.l  a0,d1
        clr.b   d1
        move.l  d1,FRONT(a5)
        bsr.s   2f
        move.l  d1,a0
        add.l   P_BACK_OFFSET(a2),d1
        move.l  d1,BACK(a5)
2:      move.l  d1,a1
        move.l  P_SCREEN_SIZE(a2),d0
        lsr.l   #2,d0
3:      move.l  (a0)+,(a1)+
        subq.l  #1,d0                   | too many for dbra on a hires interlaced screen
        bne.s   3b
        rts

| Advances every track by one blank. [100 per track, 190 per operation, plus its handler]
run_tracks:
        lea     TRACKS(a5),a3
        move.w  TRACK_COUNT(a4),d7
        subq.w  #1,d7
1:      move.l  (a3),d6
        bgt.s   3f
        move.l  4(a3),a2
2:      add.l   (a2)+,d6
        move.l  (a2)+,a0
        add.l   a4,a0
        moveq   #0,d1
        move.w  (a2)+,d1
        move.w  (a2)+,d0
        move.w  d0,d2
        and.w   #0x1fff,d0
        rol.w   #5,d2
        and.w   #0x1c,d2
        jsr     dispatch(pc,d2.w)
        tst.l   d6
        ble.s   2b
        move.l  a2,4(a3)
3:      sub.l   BLANK_TICKS(a5),d6
        move.l  d6,(a3)
        addq.l  #8,a3
        dbra    d7,1b
        rts

| A handler receives a0 = source, d1 = destination and d0 = count. It may clobber d0-d5, a0 and a1.
dispatch:
        bra.w   op_copy
        bra.w   op_add
        bra.w   op_jump
        bra.w   op_flip
        bra.w   op_draw

op_copy:
        lea     COLORS(a5,d1.w),a1
        bra.s   2f
1:      move.l  (a0)+,(a1)+             | [32 per long]
2:      dbra    d0,1b
        rts

op_add: lea     COLORS(a5,d1.w),a1
        move.l  a2,d3
        move.l  12(a4),a2
        add.l   a4,a2
1:      moveq   #0,d0                   | [124 per code; 52 more for a two-byte code]
        move.b  (a0)+,d0
        beq.s   3f
        cmp.b   #224,d0
        bcs.s   2f
        and.w   #31,d0
        lsl.w   #8,d0
        move.b  (a0)+,d0
2:      lsl.w   #3,d0
        move.l  0(a2,d0.l),d1
        add.l   d1,(a1)
        add.w   6(a2,d0.l),a1
        bra.s   1b
3:      move.l  d3,a2
        rts

op_jump:
        move.l  a0,a2
        rts

op_flip:
        movem.l FRONT(a5),d0-d1
        exg     d0,d1
        movem.l d0-d1,FRONT(a5)
        rts
