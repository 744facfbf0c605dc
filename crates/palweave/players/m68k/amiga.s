| The Amiga player: one hunk in chip memory. The CPU fills one copper list while the other is
| active; the copper writes all colours before the first line. The blitter draws to the back buffer.
        bra.w   start
        .include "stream.i"

P_COPPER      = P_MACHINE               | two lists, each starting with its plane pointers
P_LIST_SIZE   = P_MACHINE+4
P_COLORS      = P_MACHINE+8             | offset of the first colour value in a list
P_PLANE_COUNT = P_MACHINE+12
P_IS_AGA      = P_MACHINE+16
P_PLANE_SIZE  = P_MACHINE+20
P_FIELD_STEP  = P_MACHINE+24            | the size of a row if the screen is interlaced, else 0

LISTS      = V_MACHINE
GRAPHICS   = LISTS+8
OLD_VIEW   = GRAPHICS+4
OLD_DMACON = OLD_VIEW+4
OLD_INTENA = OLD_DMACON+2
LAST_KEY   = OLD_INTENA+2

CUSTOM     = 0xdff000
DMACONR = 0x02; VPOSR   = 0x04; INTENAR = 0x1c; INTREQR = 0x1e; DENISEID = 0x7c
COP1LC  = 0x80; DMACON  = 0x96; INTENA  = 0x9a; INTREQ   = 0x9c
BLTCON0 = 0x40; BLTAFWM = 0x44; BLTCPT  = 0x48; BLTBPT   = 0x4c
BLTAPT  = 0x50; BLTDPT  = 0x54; BLTSIZE = 0x58; BLTCMOD  = 0x60

Forbid = -132; Permit = -138; OldOpenLibrary = -408; CloseLibrary = -414
LoadView = -222; WaitBlit = -228; WaitTOF = -270; OwnBlitter = -456; DisownBlitter = -462
AllocSignal = -330; FreeSignal = -336; OpenDevice = -444; CloseDevice = -450; DoIO = -456
Write = -48; Output = -60

start:  move.l  4.w,a6
        move.l  params+P_IS_AGA(pc),d0
        beq.s   1f
        cmp.b   #0xf8,CUSTOM+DENISEID+1
        bne.w   fail_no_aga
1:      movem.l d2-d7/a2-a6,-(sp)
        bsr.w   stop_motors
        bsr.w   load_pointers
        bsr.w   init_player
        lea     params(pc),a0
        move.l  P_COPPER(a0),d0
        add.l   a0,d0
        move.l  d0,LISTS(a5)
        add.l   P_LIST_SIZE(a0),d0
        move.l  d0,LISTS+4(a5)

        lea     graphics_name(pc),a1
        jsr     OldOpenLibrary(a6)
        move.l  d0,GRAPHICS(a5)
        move.l  d0,a6
        move.l  34(a6),OLD_VIEW(a5)     | ActiView
        sub.l   a1,a1
        bsr.w   load_view
        jsr     OwnBlitter(a6)
        jsr     WaitBlit(a6)
        move.l  4.w,a6
        jsr     Forbid(a6)
        lea     CUSTOM,a6
        move.w  DMACONR(a6),OLD_DMACON(a5)
        move.w  INTENAR(a6),OLD_INTENA(a5)
        move.w  #0x3ff7,INTENA(a6)      | all but PORTS, so the system still acknowledges keys
        bsr.w   wait_vblank
        move.w  #0x0120,DMACON(a6)      | sprite DMA off; bitplane DMA off until a list is ready
        move.b  0xbfec01,LAST_KEY(a5)
        move.w  #0x86c0,DMACON(a6)

main_loop:
        bsr.w   run_tracks
        bsr.w   write_colors
        bsr.w   wait_blitter
        bsr.w   write_plane_pointers
        movem.l LISTS(a5),d0-d1
        move.l  d0,COP1LC(a6)
        exg     d0,d1
        movem.l d0-d1,LISTS(a5)
        bsr.w   wait_vblank
        move.w  #0x8100,DMACON(a6)
        btst    #6,0xbfe001             | the left mouse button
        beq.s   exit
        move.b  0xbfec01,d0
        cmp.b   LAST_KEY(a5),d0
        beq.s   main_loop
        move.b  d0,LAST_KEY(a5)
        btst    #0,d0                   | set for a key press
        beq.s   main_loop

exit:   move.l  GRAPHICS(a5),a0
        move.l  38(a0),COP1LC(a6)       | copinit
        bsr.s   wait_vblank
        move.w  #0x07e0,DMACON(a6)
        move.w  #0x8000,d0
        or.w    d0,OLD_DMACON(a5)
        or.w    OLD_INTENA(a5),d0
        move.w  OLD_DMACON(a5),DMACON(a6)
        move.w  d0,INTENA(a6)
        move.l  a0,a6
        jsr     DisownBlitter(a6)
        move.l  OLD_VIEW(a5),a1
        bsr.s   load_view
        move.l  a6,a1
        move.l  4.w,a6
        jsr     CloseLibrary(a6)
        jsr     Permit(a6)
        movem.l (sp)+,d2-d7/a2-a6
        moveq   #0,d0
        rts

load_view:
        jsr     LoadView(a6)
        jsr     WaitTOF(a6)             | twice, in case the screen is interlaced
        jmp     WaitTOF(a6)

wait_vblank:
        move.w  #0x20,INTREQ(a6)
1:      btst    #5,INTREQR+1(a6)
        beq.s   1b
        rts

wait_blitter:
        tst.b   DMACONR(a6)             | the first read is unreliable on the original Agnus
1:      btst    #6,DMACONR(a6)
        bne.s   1b
        rts

| Writes the plane pointers for the next field into the inactive copper list. On an interlaced screen
| a long field is followed by a short one, which shows the odd rows.
write_plane_pointers:
        move.l  LISTS(a5),a1
        move.l  FRONT(a5),d0
        tst.w   VPOSR(a6)               | the top bit is set during a long field
        bpl.s   2f
        add.l   params+P_FIELD_STEP(pc),d0
2:      move.w  params+P_PLANE_COUNT+2(pc),d1
        subq.w  #1,d1
1:      move.w  d0,6(a1)
        swap    d0
        move.w  d0,2(a1)
        swap    d0
        add.l   params+P_PLANE_SIZE(pc),d0
        addq.l  #8,a1
        dbra    d1,1b
        rts

| Writes the colours into the inactive copper list.
write_colors:
        move.l  LISTS(a5),a1
        add.l   params+P_COLORS(pc),a1
        lea     MAP(a5),a0
        move.w  ENTRY_COUNT(a4),d7
        move.l  params+P_IS_AGA(pc),d0
        bne.s   3f
        subq.w  #1,d7
2:      move.l  (a0)+,d0                | [48 per colour]
        move.w  COLORS+2(a5,d0.w),(a1)
        addq.l  #4,a1
        dbra    d7,2b
        rts
| AGA has banks of 32 colours, each written as high nibbles and then low nibbles.
3:      move.l  #0x0f0f0f,d5
4:      moveq   #31,d6
5:      move.l  (a0)+,d0
        move.l  COLORS(a5,d0.w),d0
        move.l  d0,d1
        lsr.l   #4,d1
        .macro  pack_nibbles reg,offset
        and.l   d5,\reg                 | 0r0g0b
        move.l  \reg,d2
        lsr.w   #4,d2
        or.b    d2,\reg
        lsr.l   #8,d2
        move.b  \reg,d2
        move.w  d2,\offset(a1)
        .endm
        pack_nibbles d1,0
        pack_nibbles d0,33*4
        addq.l  #4,a1
        dbra    d6,5b
        lea     34*4(a1),a1
        sub.w   #32,d7
        bgt.s   4b
        rts

| One masked blit into each plane whose bit is set in d0. a0 points at: BLTCON0 and 1; the modulos
| of C, B, A and D; the offsets of the mask, the cel and the destination; the size of a cel plane.
| d1 is BLTSIZE. [8 per word, and 200 per plane]
op_draw:
        bsr.w   wait_blitter
        move.l  (a0)+,BLTCON0(a6)
        move.l  (a0)+,BLTCMOD(a6)
        move.l  (a0)+,BLTCMOD+4(a6)
        moveq   #-1,d2
        move.l  d2,BLTAFWM(a6)
        movem.l (a0),d2-d5
        add.l   a4,d2
        add.l   a4,d3
        add.l   BACK(a5),d4
1:      lsr.b   #1,d0
        bcc.s   2f
        bsr.w   wait_blitter
        move.l  d2,BLTAPT(a6)
        move.l  d3,BLTBPT(a6)
        move.l  d4,BLTCPT(a6)
        move.l  d4,BLTDPT(a6)
        move.w  d1,BLTSIZE(a6)
2:      add.l   d5,d3
        add.l   params+P_PLANE_SIZE(pc),d4
        tst.b   d0
        bne.s   1b
        rts

| Turns off the motor of every floppy drive. The file system does that from its own task, a second or
| two after the last read, and Forbid would keep that task from running. a6 = ExecBase.
PORT       = 0                          | a MsgPort and an IOExtTD, on the stack
REQUEST    = 36
FRAME_SIZE = REQUEST+56
TD_MOTOR   = 9

stop_motors:
        moveq   #-1,d0
        jsr     AllocSignal(a6)
        move.b  d0,d3
        bmi.s   4f
        moveq   #FRAME_SIZE/4-1,d0
1:      clr.l   -(sp)
        dbra    d0,1b
        move.b  #4,PORT+8(sp)           | ln_Type = NT_MSGPORT
        move.b  d3,PORT+15(sp)          | mp_SigBit
        move.l  276(a6),PORT+16(sp)     | mp_SigTask = ThisTask
        lea     PORT+20(sp),a0          | an empty mp_MsgList
        move.l  a0,8(a0)
        move.l  a0,(a0)
        addq.l  #4,(a0)
        lea     REQUEST(sp),a2
        move.l  sp,14(a2)               | mn_ReplyPort
        move.w  #56,18(a2)              | mn_Length
        moveq   #3,d2                   | the unit
2:      lea     trackdisk_name(pc),a0
        move.l  d2,d0
        move.l  a2,a1
        moveq   #0,d1
        jsr     OpenDevice(a6)
        tst.b   d0
        bne.s   3f
        move.w  #TD_MOTOR,28(a2)        | io_Command; an io_Length of 0 means off
        move.l  a2,a1
        jsr     DoIO(a6)
        move.l  a2,a1
        jsr     CloseDevice(a6)
3:      dbra    d2,2b
        lea     FRAME_SIZE(sp),sp
        moveq   #0,d0
        move.b  d3,d0
        jmp     FreeSignal(a6)
4:      rts

fail_no_aga:
        lea     dos_name(pc),a1
        jsr     OldOpenLibrary(a6)
        move.l  d0,a6
        jsr     Output(a6)
        move.l  d0,d1
        beq.s   1f
        lea     no_aga_message(pc),a0
        move.l  a0,d2
        moveq   #graphics_name-no_aga_message,d3
        jsr     Write(a6)
1:      move.l  a6,a1
        move.l  4.w,a6
        jsr     CloseLibrary(a6)
        moveq   #20,d0
        rts

no_aga_message:
        .ascii  "This program needs AGA graphics.\n"
graphics_name:
        .asciz  "graphics.library"
trackdisk_name:
        .asciz  "trackdisk.device"
dos_name:
        .asciz  "dos.library"
        .balign 4,0
params:
