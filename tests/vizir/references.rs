//! Whole scenes, drawn by the command with its default settings, beside the pictures in `references/`.
//!
//! `VIZIR_RENEW_REFERENCES=1 cargo test --test vizir references::` draws those anew. Look at them before you commit them.

use crate::support::*;
use image::{Rgb, RgbImage, imageops};
use std::path::{Path, PathBuf};

const SIZE: [u32; 2] = [320, 180];
/// Pictures are compared by the means of squares of this many pixels a side. Adapters differ in single pixels, by their
/// sample positions and texture filters, and those differences cancel in a square.
const SQUARE: u32 = 5;

/// The most that the squares may differ on average, and that any one may, in sRGB steps of the worst channel.
///
/// On lavapipe, the hall differs by 0.3 and 7 with the code that GPUs get and no LODs. It differs by 4 and 77 with no shadows
/// of lamps, by 0.6 and 21 with two textures replaced by their mean colours, and by 85 on average with no reflection probe.
const MEAN_TOLERANCE: f64 = 2.0;
const WORST_TOLERANCE: u8 = 18;

#[derive(Debug)]
struct Difference {
    mean: f64,
    worst: u8,
    /// A pixel for each square.
    squares: Vec<u8>,
}

impl Difference {
    fn between(a: &RgbImage, b: &RgbImage) -> Self {
        let [a, b] = [a, b].map(|picture| imageops::thumbnail(picture, SIZE[0] / SQUARE, SIZE[1] / SQUARE));
        let steps = |(a, b): (&Rgb<u8>, &Rgb<u8>)| (0..3).map(|channel| a[channel].abs_diff(b[channel])).max().unwrap();
        let squares = Vec::from_iter(a.pixels().zip(b.pixels()).map(steps));
        let mean = squares.iter().map(|&steps| f64::from(steps)).sum::<f64>() / squares.len() as f64;
        Self { mean, worst: *squares.iter().max().unwrap(), squares }
    }

    fn is_tolerated(&self) -> bool {
        self.mean <= MEAN_TOLERANCE && self.worst <= WORST_TOLERANCE
    }
}

fn reference_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/vizir/references/{name}.png"))
}

fn render(fixture: &Fixture, arguments: &str) -> RgbImage {
    let [width, height] = SIZE;
    let [_, notes] = fixture.vizir(&format!("render {arguments} --size {width}x{height} -o drawn.png"));
    assert!(!notes.contains("warning"), "{notes}");
    image::open(fixture.path("drawn.png")).unwrap().to_rgb8()
}

#[track_caller]
fn assert_matches_reference(name: &str, drawn: &RgbImage) {
    if std::env::var_os("VIZIR_RENEW_REFERENCES").is_some() {
        drawn.save(reference_path(name)).unwrap();
    }
    let difference = Difference::between(drawn, &image::open(reference_path(name)).unwrap().to_rgb8());
    if !difference.is_tolerated() {
        let Difference { mean, worst, squares } = difference;
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        drawn.save(folder.join(format!("{name}.png"))).unwrap();
        let square = |x, y| squares[(y / SQUARE * (SIZE[0] / SQUARE) + x / SQUARE) as usize];
        let map = RgbImage::from_fn(SIZE[0], SIZE[1], |x, y| [square(x, y).saturating_mul(8); 3].into());
        map.save(folder.join(format!("{name}-difference.png"))).unwrap();
        let adapter = GPU.adapter().get_info().name;
        panic!("{name} differs by {mean:.1} on average and {worst} at worst on {adapter}; see {}", folder.display());
    }
}

#[test]
fn the_crane_hall_looks_as_its_reference_does() {
    let fixture = Fixture::new();
    fixture.vizir("demo --export hall");
    assert_matches_reference("hall", &render(&fixture, "hall --frame 140"));
}

#[test]
fn the_quarry_looks_as_its_reference_does_and_not_without_its_shadows() {
    let fixture = Fixture::new();
    fixture.vizir("demo quarry --export quarry");
    let drawn = render(&fixture, "quarry --frame 0");
    assert_matches_reference("quarry", &drawn);
    let difference = Difference::between(&drawn, &render(&fixture, "quarry --frame 0 --shadows off"));
    assert!(!difference.is_tolerated(), "{difference:?}");
}
