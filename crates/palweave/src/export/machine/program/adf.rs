//! An 880 KB Amiga disk in the original file system, which is the one that Kickstart 1.3 boots.

use crate::Result;
use crate::error::ExportError;
use crate::target::ByteOrder;

const BOOT_BLOCK: &[u8] = include_bytes!("../../../../players/stubs/boot.bin");

const BLOCK_COUNT: usize = 1760;
const ROOT_BLOCK: usize = 880;
/// The payload of a data block, in bytes.
const PAYLOAD_SIZE: usize = 488;
/// The number of slots in a block's hash table or table of data blocks.
const TABLE_LENGTH: usize = 72;
const MAX_NAME_LENGTH: usize = 30;
/// The space that remains after the file system and the startup sequence.
const MAX_PROGRAM_KILOBYTES: usize = 823;

/// The indices of fields in a block, in longs.
mod field {
    pub const TYPE: usize = 0;
    pub const HEADER_KEY: usize = 1;
    pub const COUNT: usize = 2;
    pub const LENGTH: usize = 3;
    pub const NEXT_DATA: usize = 4;
    pub const CHECKSUM: usize = 5;
    pub const TABLE: usize = 6;
    pub const BITMAP_FLAG: usize = 78;
    pub const BITMAP_BLOCK: usize = 79;
    pub const FILE_SIZE: usize = 81;
    pub const NAME: usize = 108;
    pub const HASH_CHAIN: usize = 124;
    pub const PARENT: usize = 125;
    pub const EXTENSION: usize = 126;
    pub const SECONDARY_TYPE: usize = 127;
}

const T_HEADER: u32 = 2;
const T_DATA: u32 = 8;
const T_LIST: u32 = 16;
const ST_ROOT: u32 = 1;
const ST_USERDIR: u32 = 2;
const ST_FILE: u32 = -3_i32 as u32;

struct Disk {
    blocks: Vec<[u32; 128]>,
    /// In allocation order: from the root block to the end, then from the start, to shorten seeks.
    free_blocks: std::iter::Chain<std::ops::Range<usize>, std::ops::Range<usize>>,
}

/// Builds a disk that boots `program`, stored as a file with the ASCII name `name`.
pub(super) fn build_bootable_disk(name: &str, program: &[u8]) -> Result<Vec<u8>> {
    let name = match &name[..name.len().min(MAX_NAME_LENGTH)] {
        // AmigaDOS reserves these names for system directories.
        "s" | "c" | "l" | "t" | "libs" | "devs" | "fonts" => "scene",
        name => name,
    };
    let mut disk = Disk {
        blocks: vec![[0; 128]; BLOCK_COUNT],
        free_blocks: (ROOT_BLOCK + 2..BLOCK_COUNT).chain(2..ROOT_BLOCK),
    };
    disk.write_files(name, program)
        .ok_or(ExportError::DiskFull {
            kilobytes: program.len().div_ceil(1024),
            max_kilobytes: MAX_PROGRAM_KILOBYTES,
        })?;
    let Disk {
        mut blocks,
        free_blocks,
    } = disk;
    for block in free_blocks.map(|block| block - 2) {
        blocks[ROOT_BLOCK + 1][1 + block / 32] |= 1 << (block % 32);
    }
    for (index, block) in blocks.iter_mut().enumerate() {
        let checksum_field = if index == ROOT_BLOCK + 1 {
            0
        } else {
            field::CHECKSUM
        };
        block[checksum_field] = block.iter().fold(0, |sum, &long| sum.wrapping_sub(long));
    }
    pack_bytes(&mut blocks[0], BOOT_BLOCK);
    blocks[0][1] = !blocks[0].iter().fold(0_u32, |sum, &long| {
        let (sum, carry) = sum.overflowing_add(long);
        sum + u32::from(carry)
    });
    Ok(ByteOrder::Big.encode_values(blocks.into_iter().flatten(), 4))
}

fn pack_bytes(longs: &mut [u32], bytes: &[u8]) {
    for (i, &byte) in bytes.iter().enumerate() {
        longs[i / 4] |= u32::from(byte) << (24 - 8 * (i % 4));
    }
}

impl Disk {
    fn write_files(&mut self, name: &str, program: &[u8]) -> Option<()> {
        self.initialize_header(ROOT_BLOCK, name, ST_ROOT);
        let root = &mut self.blocks[ROOT_BLOCK];
        root[field::LENGTH] = TABLE_LENGTH as u32;
        (root[field::BITMAP_FLAG], root[field::BITMAP_BLOCK]) = (u32::MAX, ROOT_BLOCK as u32 + 1);
        let directory = self.add_entry(ROOT_BLOCK, "s", ST_USERDIR)?;
        let startup_sequence = format!("SYS:{name}\n");
        self.add_file(directory, "startup-sequence", startup_sequence.as_bytes())?;
        self.add_file(ROOT_BLOCK, name, program)
    }

    fn initialize_header(&mut self, index: usize, name: &str, secondary_type: u32) {
        let block = &mut self.blocks[index];
        (block[field::TYPE], block[field::SECONDARY_TYPE]) = (T_HEADER, secondary_type);
        let length_prefixed = [&[name.len() as u8], name.as_bytes()].concat();
        pack_bytes(&mut block[field::NAME..], &length_prefixed);
    }

    /// Links a new header block called `name` into the directory `parent`, and returns its index.
    fn add_entry(&mut self, parent: usize, name: &str, secondary_type: u32) -> Option<usize> {
        let index = self.free_blocks.next()?;
        self.initialize_header(index, name, secondary_type);
        let hash_byte =
            |hash: usize, byte: u8| (hash * 13 + byte.to_ascii_uppercase() as usize) & 0x7ff;
        let slot = field::TABLE + name.bytes().fold(name.len(), hash_byte) % TABLE_LENGTH;
        let next_in_chain = std::mem::replace(&mut self.blocks[parent][slot], index as u32);
        let block = &mut self.blocks[index];
        (block[field::HEADER_KEY], block[field::PARENT]) = (index as u32, parent as u32);
        block[field::HASH_CHAIN] = next_in_chain;
        Some(index)
    }

    fn add_file(&mut self, parent: usize, name: &str, bytes: &[u8]) -> Option<()> {
        let header = self.add_entry(parent, name, ST_FILE)?;
        self.blocks[header][field::FILE_SIZE] = bytes.len() as u32;
        let (mut table_block, mut previous) = (header, header);
        for (n, data) in bytes.chunks(PAYLOAD_SIZE).enumerate() {
            if n > 0 && n % TABLE_LENGTH == 0 {
                let extension = self.free_blocks.next()?;
                self.blocks[table_block][field::EXTENSION] = extension as u32;
                let block = &mut self.blocks[extension];
                (block[field::TYPE], block[field::SECONDARY_TYPE]) = (T_LIST, ST_FILE);
                (block[field::HEADER_KEY], block[field::PARENT]) =
                    (extension as u32, header as u32);
                table_block = extension;
            }
            let index = self.free_blocks.next()?;
            // The table of data blocks is filled from its last slot to its first.
            self.blocks[table_block][field::TABLE + TABLE_LENGTH - 1 - n % TABLE_LENGTH] =
                index as u32;
            self.blocks[table_block][field::COUNT] += 1;
            self.blocks[previous][field::NEXT_DATA] = index as u32;
            let block = &mut self.blocks[index];
            (block[field::TYPE], block[field::HEADER_KEY]) = (T_DATA, header as u32);
            (block[field::COUNT], block[field::LENGTH]) = (n as u32 + 1, data.len() as u32);
            pack_bytes(&mut block[field::TABLE..], data);
            previous = index;
        }
        Some(())
    }
}
