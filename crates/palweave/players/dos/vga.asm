; The DOS player: mode 13h, playing a command stream (docs/data.md). Changed colours are collected
; into runs during the display period, so the retrace is used only for `rep outsb`.
        cpu     286
        bits    16

; palweave appends these words at `params`. Paragraph offsets are relative to the code segment.
%define P_STREAM     cs:params
%define P_SCREEN     cs:params+2
%define P_MAX_WRITES cs:params+4

; The variables share the stack segment.
        absolute 0
colors: resd    256
map:    resd    256
dac:    resd    256                     ; the colours last written to the DAC
tracks: resd    2*264                   ; per track: ticks until its next operation, and its offset
runs:   resb    256*6+2                 ; per run: byte count, first entry, colours; 0 terminates
stream_segment:
        resw    1
dictionary_segment:
        resw    1                       ; the dictionary's segment
pixel_track:
        resw    1                       ; the pixel track
cursor: resw    1                       ; where `collect_changes` resumes

        section .text
start:  cld
        mov     ax, 0x1a00
        int     0x10
        cmp     al, 0x1a
        jne     fail_no_vga
        mov     ah, 0x0f
        int     0x10
        and     ax, 0x7f
        push    ax
        mov     ax, 0x13
        int     0x10
        mov     ax, 0x2101              ; screen off until the bitmap and palette are loaded
        mov     dx, 0x3c4
        out     dx, ax
        call    init_player
        call    run_color_tracks
        mov     bp, 256
        call    collect_changes
        call    write_dac
        mov     ax, cs
        add     ax, [P_SCREEN]
        mov     ds, ax
        push    0xa000
        pop     es
        xor     si, si
        xor     di, di
        mov     cx, 32000
        rep movsw
        mov     word [ss:runs], 0
        call    wait_retrace
        mov     ax, 0x0101
        mov     dx, 0x3c4
        out     dx, ax

main_loop:
        sti
        mov     bp, [ss:pixel_track]
        call    run_track
        call    run_color_tracks
        mov     bp, [P_MAX_WRITES]
        call    collect_changes
        mov     ah, 1
        int     0x16
        jnz     exit
        call    wait_retrace
        call    write_dac
        jmp     main_loop

exit:   xor     ah, ah
        int     0x16
        pop     ax
        int     0x10
        mov     ax, 0x4c00
        int     0x21

fail_no_vga:
        push    cs
        pop     ds
        mov     dx, no_vga_message
        mov     ah, 9
        int     0x21
        mov     ax, 0x4c01
        int     0x21

; Returns with interrupts off, since a handler could take longer than the retrace pulse.
wait_retrace:
        mov     dx, 0x3da
.in:    in      al, dx
        test    al, 8
        jnz     .in
        cli
.out:   in      al, dx
        test    al, 8
        jz      .out
        ret

write_dac:
        push    ss
        pop     ds
        mov     si, runs
        mov     dx, 0x3c8
.run:   lodsw
        mov     cx, ax
        jcxz    .done
        outsb
        inc     dx
        rep outsb
        dec     dx
        jmp     .run
.done:  ret

; Collects up to bp changed colours into `runs`. The next call starts with any that remain.
collect_changes:
        push    ss
        pop     ds
        push    ss
        pop     es
        mov     di, runs
        mov     si, [cursor]
        mov     cx, 256
.gap:   xor     dx, dx                  ; the current run, or 0
.entry: mov     bx, [map+si]
        mov     ax, [colors+bx]
        mov     bx, [colors+bx+2]
        cmp     ax, [dac+si]
        jne     .new
        cmp     bx, [dac+si+2]
        jne     .new
        xor     dx, dx
        jmp     .next
.new:   dec     bp
        js      .done
        mov     [dac+si], ax
        mov     [dac+si+2], bx
        test    dx, dx
        jnz     .add
        mov     [di], dx
        mov     dx, si
        shr     dx, 2
        mov     [di+2], dl
        mov     dx, di
        add     di, 3
.add:   stosw
        mov     al, bl
        stosb
        mov     bx, dx
        add     word [bx], 3
.next:  add     si, 4
        and     si, 1023
        loopnz  .entry
        jcxz    .done
        jmp     .gap
.done:  mov     [cursor], si
        mov     word [di], 0
        ret

init_player:
        push    ss
        pop     es
        xor     di, di
        xor     ax, ax
        mov     cx, 1024
        rep stosw
        dec     ax                      ; mark every DAC entry as unwritten
        mov     cx, 512
        rep stosw
        mov     ax, cs
        add     ax, [P_STREAM]
        mov     [ss:stream_segment], ax
        mov     ds, ax
        push    word [4]
        push    word [8]
        push    word [10]
        mov     ax, [12]
        mov     dx, [14]
        call    load_pointer
        mov     [ss:dictionary_segment], ds
        pop     dx
        pop     ax
        call    load_pointer
        pop     cx
.track: mov     [ss:pixel_track], di
        xor     ax, ax
        stosw
        stosw
        movsw
        movsw
        loop    .track
        mov     [ss:cursor], cx
        ret

; ds:si = offset dx:ax in the stream.
load_pointer:
        mov     si, ax
        and     si, 15
        shr     ax, 4
        shl     dx, 12
        or      ax, dx
        add     ax, [ss:stream_segment]
        mov     ds, ax
        ret

; Advances every colour track by one retrace.
run_color_tracks:
        mov     bp, tracks
.track: call    run_track
        add     bp, 8
        cmp     bp, [ss:pixel_track]
        jne     .track
        ret

; Advances the track at ss:bp by one retrace.
run_track:
        mov     ax, [bp+2]
        test    ax, ax
        js      .due
        or      ax, [bp]
        jz      .due
        sub     word [bp+2], 1<<4
        ret
.due:   mov     ax, [bp+4]
        mov     dx, [bp+6]
        add     word [bp+4], 12
        adc     word [bp+6], 0
        call    load_pointer
        lodsw
        add     [bp], ax
        lodsw
        adc     [bp+2], ax
        lodsw
        mov     dx, [si]
        mov     di, [si+2]
        mov     cx, [si+4]
        mov     bx, cx
        and     ch, 0x1f
        shr     bx, 13
        add     bx, bx
        cmp     bl, 2*2
        je      .jump
        call    load_pointer
        call    [cs:handlers+bx]
        jmp     run_track
.jump:  mov     [bp+4], ax
        mov     [bp+6], dx
        jmp     run_track

; A handler receives ds:si = source, di = destination and cx = count. Mode 13h has no page flip.
handlers:
        dw      op_copy, op_add, 0, 0, op_draw, op_xor_low, op_xor_high

op_copy:
        push    ss
        pop     es
        add     cx, cx
        rep movsw
        ret

op_add: mov     es, [ss:dictionary_segment]
.code:  xor     ah, ah
        lodsb
        test    al, al
        jz      .done
        cmp     al, 224
        jb      .short
        mov     ah, al
        lodsb
.short: shl     ax, 3                   ; this also drops a two-byte code's three marker bits
        mov     bx, ax
        mov     ax, [es:bx]
        add     [ss:di], ax
        mov     ax, [es:bx+2]
        adc     [ss:di+2], ax
        add     di, [es:bx+4]
        jmp     .code
.done:  ret

op_draw:
        call    select_screen
        rep movsw
        ret

; Each source byte is XORed into one nibble of each of two pixels.
op_xor_low:
        mov     bx, cx
        mov     cl, 4
        jmp     xor_nibbles
op_xor_high:
        mov     bx, cx
        xor     cl, cl
xor_nibbles:
        call    select_screen
.pair:  lodsb
        mov     ah, al
        shl     ah, 4
        and     al, 0xf0
        shr     ax, cl
        xor     [es:di], ax
        inc     di
        inc     di
        dec     bx
        jnz     .pair
        ret

select_screen:
        push    0xa000
        pop     es
        add     di, di
        ret

no_vga_message:
        db      "This program needs a VGA card.", 13, 10, "$"
        align   2, db 0
params:
