//! The hall's signs and labels.

use crate::cli::demo::kit::signs::{BLACK, Sign, WHITE};

pub const CAPACITY: Sign =
    Sign { name: "CapacitySign", size: [512, 128], plate: WHITE, ink: BLACK, lines: &[("SWL 20 t", 0.8)] };
pub const BAY: Sign =
    Sign { name: "BaySign", size: [384, 128], plate: [0.1, 0.22, 0.4], ink: WHITE, lines: &[("BAY 2", 0.85)] };
pub const EXIT: Sign =
    Sign { name: "ExitSign", size: [128, 64], plate: [0.05, 0.5, 0.28], ink: WHITE, lines: &[("EXIT", 0.7)] };
pub const DANGER: Sign = Sign {
    name: "DangerSign",
    size: [256, 176],
    plate: [0.95, 0.76, 0.1],
    ink: BLACK,
    lines: &[("DANGER", 0.32), ("Moving machinery", 0.15), ("Keep out", 0.2)],
};
pub const LABEL: Sign = Sign {
    name: "Label",
    size: [128, 96],
    plate: WHITE,
    ink: BLACK,
    lines: &[("DC04", 0.36), ("1.2 x 1250", 0.2), ("I|lI||Il|I|Il||I", 0.22)],
};

pub const SIGNS: [Sign; 5] = [CAPACITY, BAY, EXIT, DANGER, LABEL];
