@ The Game Boy Advance player: mode 4, playing a command stream (docs/data.md). Each frame is
@ prepared in the back buffer; in the vertical blank, DMA copies its colours and the page flips.
        .arm
        .syntax unified

@ palweave appends these longs at `params`: the addresses of the stream and of the initial screen.
ROM         = 0x08000000
IWRAM       = 0x03000000
VRAM        = 0x06000000
PAGE_SIZE   = 0xa000
VARIABLES   = IWRAM+0x1000              @ the colours come first
MAP         = 0x400
NEXT_COLORS = 0x800
TRACKS      = 0xc00                     @ per track: ticks until its next operation, and its address

base:   b       start
        .org    0xc0                    @ the header is filled in later

@ Cartridge access is slow, so the code is copied to IWRAM and runs there.
start:  mov     r12, #0x04000000
        ldr     r0, =0x4014             @ WAITCNT: fewer wait states, with prefetch
        add     r1, r12, #0x200
        strh    r0, [r1, #4]
        mov     r0, #ROM
        mov     r1, #IWRAM
        ldr     r2, =0x84000000+(VARIABLES-IWRAM)/4
        bl      run_dma
        add     pc, r1, #main-base

@ Throughout: r9 = the back buffer, r10 = the stream, r11 = the variables, r12 = the I/O base.
main:   ldr     r10, params
        ldr     r11, =VARIABLES
        ldr     r0, params+4
        mov     r1, #VRAM
        ldr     r2, =0x84000000+240*160/4
        bl      run_dma
        add     r1, r1, #PAGE_SIZE
        bl      run_dma
        mov     r9, r1
        ldmib   r10, {r0, r1}
        add     r1, r1, r10
        add     r2, r11, #TRACKS
        mov     r3, #0
1:      ldr     r4, [r1], #4
        add     r4, r4, r10
        stmia   r2!, {r3, r4}
        subs    r0, r0, #1
        bne     1b

main_loop:
        add     r8, r11, #TRACKS
        ldr     r7, [r10, #4]
track_loop:
        ldmia   r8, {r5, r6}
next_operation:
        cmp     r5, #0
        bgt     end_track
        ldmia   r6!, {r0, r1, r2}       @ delay; source; opcode, count and destination
        add     r5, r5, r0
        add     r0, r1, r10
        mov     r1, r2, lsl #16
        mov     r1, r1, lsr #16
        mov     r3, r2, lsr #29
        bic     r2, r2, #0xe0000000
        mov     r2, r2, lsr #16
        add     pc, pc, r3, lsl #2
        nop
        b       op_copy
        b       op_add
        b       op_jump
        b       op_flip
op_draw:
        add     r1, r9, r1, lsl #1
        orr     r2, r2, #0x80000000
        bl      run_dma
        b       next_operation
op_copy:
        add     r1, r1, r11
1:      subs    r2, r2, #1
        bmi     next_operation
        ldr     r3, [r0], #4
        str     r3, [r1], #4
        b       1b
op_add: add     r1, r1, r11
        ldr     lr, [r10, #12]
        add     lr, lr, r10
1:      ldrb    r2, [r0], #1
        cmp     r2, #0
        beq     next_operation
        subs    r3, r2, #224
        ldrbhs  r2, [r0], #1
        orrhs   r2, r2, r3, lsl #8
        add     r2, lr, r2, lsl #3
        ldmia   r2, {r2, r3}
        ldr     r4, [r1]
        add     r4, r4, r2
        str     r4, [r1], r3
        b       1b
op_jump:
        mov     r6, r0
        b       next_operation
op_flip:
        eor     r9, r9, #PAGE_SIZE
        b       next_operation
end_track:
        sub     r5, r5, #1<<20
        stmia   r8!, {r5, r6}
        subs    r7, r7, #1
        bne     track_loop

        add     r0, r11, #MAP
        add     r1, r11, #NEXT_COLORS
        mov     r2, #256
1:      ldr     r3, [r0], #4
        ldr     r3, [r11, r3]
        strh    r3, [r1], #2
        subs    r2, r2, #1
        bne     1b
2:      ldrh    r3, [r12, #6]           @ VCOUNT
        cmp     r3, #160
        beq     2b
3:      ldrh    r3, [r12, #6]
        cmp     r3, #160
        bne     3b
        add     r0, r11, #NEXT_COLORS
        mov     r1, #0x05000000
        ldr     r2, =0x84000000+128
        bl      run_dma
        ldr     r0, =0x0404
        tst     r9, #PAGE_SIZE
        orreq   r0, r0, #0x10
        strh    r0, [r12]
        b       main_loop

@ r0 = source, r1 = destination, r2 = control and count.
run_dma:
        add     r3, r12, #0xd4
        stmia   r3, {r0-r2}
        bx      lr
        .ltorg
params:
