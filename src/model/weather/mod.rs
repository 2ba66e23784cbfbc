//! Rain and snow under a [sky](super::sky), as closed forms of its state. `docs/weather.md` describes what is seen.

pub mod cover;
pub mod phase;
pub mod precipitation;
pub mod shelter;
