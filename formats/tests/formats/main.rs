//! The tests of the file formats. The files in `samples/` stand for what users have on disk: they never change, and
//! every later version of Vizir must read them.

mod bake;
mod binary;
mod blocks;
mod ktx2;
mod paths;
mod reflectors;
mod safe_write;
mod scene;
mod shader;
mod support;
mod terrain;
mod texture;
mod tiff_kinds;
mod xml_files;
mod xml_rules;
