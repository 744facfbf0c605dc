#!/usr/bin/env bash
# Assembles the players into stubs/, which the library embeds, or into the directory $1.
# Needs nasm, binutils-m68k-linux-gnu and binutils-arm-none-eabi.
set -euo pipefail
cd "$(dirname "$0")"
output_directory=${1:-stubs}
object=$(mktemp)
trap 'rm -f "$object"' EXIT

assemble_m68k() {
    m68k-linux-gnu-as "-m$2" --register-prefix-optional --fatal-warnings -I m68k "m68k/$1.s" -o "$object"
    m68k-linux-gnu-objcopy -O binary "$object" "$output_directory/$1.bin"
}

nasm -Werror -f bin dos/vga.asm -o "$output_directory/vga.bin"
assemble_m68k amiga 68000
assemble_m68k atari 68000
assemble_m68k boot 68000
assemble_m68k stars 68030
arm-none-eabi-as -mcpu=arm7tdmi --fatal-warnings gba/gba.s -o "$object"
arm-none-eabi-objcopy -O binary "$object" "$output_directory/gba.bin"
chmod 644 "$output_directory"/*.bin
