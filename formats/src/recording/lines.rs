//! The lines of a large file, read forwards or backwards from any byte offset.

use super::MAX_LINE;
use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
};

const BLOCK: u64 = 1 << 13;

pub struct Lines {
    file: BufReader<File>,
    /// Where the next line starts.
    offset: u64,
}

impl Lines {
    pub fn new(file: File) -> Self {
        Self { file: BufReader::with_capacity(BLOCK as usize, file), offset: 0 }
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn file_length(&self) -> io::Result<u64> {
        Ok(self.file.get_ref().metadata()?.len())
    }

    pub fn seek(&mut self, offset: u64) -> io::Result<()> {
        self.offset = self.file.seek(SeekFrom::Start(offset))?;
        Ok(())
    }

    /// The next line with its line end, cut off at [`MAX_LINE`] bytes. It is empty at the end of the file.
    pub fn read(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        self.offset += self.file.by_ref().take(MAX_LINE as u64).read_until(b'\n', &mut line)? as u64;
        Ok(line)
    }

    /// The start of the line that holds the byte before `offset`, or a point [`MAX_LINE`] bytes back if it is longer.
    pub fn start_before(&mut self, offset: u64) -> io::Result<u64> {
        let limit = offset.saturating_sub(MAX_LINE as u64);
        let mut end = offset.saturating_sub(1);
        let mut block = Vec::new();
        while end > limit {
            let start = end.saturating_sub(BLOCK);
            block.resize((end - start) as usize, 0);
            self.seek(start)?;
            self.file.read_exact(&mut block)?;
            if let Some(line_end) = memchr::memrchr(b'\n', &block) {
                return Ok(start + line_end as u64 + 1);
            }
            end = start;
        }
        Ok(limit)
    }

    /// The number, from 1, of the line that starts at `offset`. It reads all before that, so it is for messages alone.
    pub fn number_at(&mut self, offset: u64) -> io::Result<u32> {
        let resume = self.offset;
        self.seek(0)?;
        let mut number = 1u32;
        let mut before = self.file.by_ref().take(offset);
        while let block @ [_, ..] = before.fill_buf()? {
            let length = block.len();
            number = number.saturating_add(memchr::memchr_iter(b'\n', block).count() as u32);
            before.consume(length);
        }
        self.seek(resume).map(|()| number)
    }
}
