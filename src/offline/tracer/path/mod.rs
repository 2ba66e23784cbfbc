//! The path tracer (Kajiya 1986), which draws scenes of the physical look.
//!
//! | Module | Holds |
//! |---|---|
//! | `film`, `denoise` | A pixel's samples, and the filter that cleans their mean |
//! | `integrator` | A path from the eye, through the layers along each of its rays |
//! | `direct_light` | Next-event estimation at each of a path's vertices |
//! | `surface` | What a surface does to each kind of ray |
//! | `lamps`, `emitters`, `light_tree` | The lights, and the choice of one for a point |
//! | `sampling` | The random numbers |

mod denoise;
mod direct_light;
mod emitters;
mod film;
mod integrator;
mod lamps;
mod light_tree;
mod sampling;
mod surface;

pub use direct_light::PathScene;
pub use film::PathFilm;
