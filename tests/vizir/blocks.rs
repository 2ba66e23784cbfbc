mod editing;
mod falling;
mod pictures;
mod quarry;
mod storing;

use crate::support::*;
use glam::{DVec3, IVec3};
use serde_json::{Value, json};
use vizir::{Engine, Scene};
use vizir_formats::region::lattice::{self, Cell, KINDS};

const LAYER: f64 = 0.816_496_580_927_726;
const SITE: &str = r#"<Blocks name="Site" store="site" viewDistance="20"/>"#;

/// An engine whose commands are for the node Site.
struct Site(Engine);

impl Site {
    /// Opens the site with no renderer.
    fn open(fixture: &Fixture) -> Self {
        Self(Engine::new(Scene::open(fixture.scene_file(SITE)).unwrap(), None))
    }

    fn attempt(&mut self, name: &str, mut fields: Value) -> Result<Value, String> {
        fields["cmd"] = format!("block_{name}").into();
        fields["node"] = "Site".into();
        fields.try_into().and_then(|it| self.0.run(&it)).map(|reply| json!(reply)).map_err(|error| error.to_string())
    }

    #[track_caller]
    fn run(&mut self, name: &str, fields: Value) -> Value {
        self.attempt(name, fields).unwrap()
    }

    #[track_caller]
    fn put(&mut self, at: [i32; 4], material: &str) {
        self.run("set", json!({"at": at, "material": material}));
    }

    #[track_caller]
    fn fill(&mut self, at: [i32; 3], to: [i32; 3], material: &str) {
        self.run("set", json!({"at": at, "to": to, "material": material}));
    }

    #[track_caller]
    fn get(&mut self, at: [i32; 4]) -> Value {
        self.run("get", json!({"at": at}))["block"].take()
    }

    fn step(&mut self, seconds: f64) {
        self.0.advance(std::time::Duration::from_secs_f64(seconds));
    }

    #[track_caller]
    fn ray(&mut self, origin: DVec3, direction: DVec3) -> Value {
        let ray = json!({"cmd": "ray", "origin": origin.to_array(), "direction": direction.to_array()});
        json!(run(&mut self.0, &ray.to_string()))["hit"].take()
    }

    #[track_caller]
    fn down(&mut self, a: f64, b: f64) -> Value {
        self.ray(point(a, b, 500.0), DVec3::NEG_Y)
    }

    /// Fills about half the cells of a box at random with whole blocks, composites and loose fragments.
    fn scatter(&mut self, seed: u64, [low, high]: [[i32; 3]; 2], materials: &[&str]) {
        let mut random = fastrand::Rng::with_seed(seed);
        for cell in cells(low, high) {
            let at = cell.numbers();
            let count = cell.shape().fragments.len();
            let each: Vec<&str> = (0..count).map(|_| materials[random.usize(..materials.len())]).collect();
            self.run("remove", json!({"at": at}));
            match random.u8(..8) {
                0..2 => self.put(at, each[0]),
                2 => _ = self.run("set", json!({"at": at, "material": each})),
                3 => _ = self.run("set", json!({"at": at, "material": each[0], "fragment": random.usize(..count)})),
                _ => {}
            }
        }
    }
}

fn point(a: f64, b: f64, h: f64) -> DVec3 {
    lattice::space_from_lattice(1.0) * DVec3::new(a, b, h)
}

fn cells(low: [i32; 3], high: [i32; 3]) -> impl Iterator<Item = Cell> {
    let rows = (low[2]..=high[2]).flat_map(move |h| (low[1]..=high[1]).map(move |b| (b, h)));
    let knots = rows.flat_map(move |(b, h)| (low[0]..=high[0]).map(move |a| IVec3::new(a, b, h)));
    knots.flat_map(|knot| (0..KINDS).map(move |kind| Cell { knot, kind }))
}
