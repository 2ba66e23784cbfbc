//! What the crane hall and the building site are both made of: surfaces, materials, signs and standard parts.

pub mod buildings;
pub mod cab;
pub mod fittings;
pub mod forklift;
pub mod goods;
pub mod hook;
pub mod maps;
pub mod materials;
pub mod signs;
pub mod surfaces;
