//! Times the ray tracer's BVH traversal beside Embree's, on the same triangles and rays. `docs/ray-tracing.md` has the
//! commands.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use glam::Affine3A;
use std::{
    error::Error,
    io::{BufWriter, Read, Write},
    process::{Child, ChildStdin, Command, Stdio},
    time::Instant,
};
use vizir::{Scene, workload};

const SIZE: [u32; 2] = [960, 540];
/// The tracers take turns at batches of this many rays. Each batch counts with its fastest round, to limit the effect
/// of other load.
const BATCH: usize = 16_384;
const ROUNDS: usize = 5;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Ray = [f32; 7];

/// A running `peer.c`, which exits when its input is closed.
struct Peer {
    input: BufWriter<ChildStdin>,
    process: Child,
}

struct TimedHits {
    seconds: f64,
    distances: Vec<f32>,
}

/// The fastest round of one batch, in seconds, for each tracer.
#[derive(Clone, Copy)]
struct BestTimes {
    vizir: f64,
    instanced: f64,
    flat: f64,
}

impl Peer {
    fn start(program: &str, meshes: &[Vec<[f32; 3]>], instances: &[(u32, [f32; 12])]) -> Result<Self> {
        let child = Command::new(program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.map_err(|error| format!("cannot run {program}: {error}"))?;
        let mut peer = Self { input: BufWriter::new(child.stdin.take().ok_or("no pipe")?), process: child };
        peer.send(&[meshes.len() as u32])?;
        for mesh in meshes {
            peer.send(&[mesh.len() as u32])?.send(mesh)?;
        }
        peer.send(&[instances.len() as u32])?;
        for (mesh, columns) in instances {
            peer.send(&[*mesh])?.send(columns)?;
        }
        Ok(peer)
    }

    fn send(&mut self, values: &[impl Pod]) -> Result<&mut Self> {
        self.input.write_all(cast_slice(values))?;
        Ok(self)
    }

    fn cast(&mut self, rays: &[Ray], is_shadow: bool) -> Result<TimedHits> {
        self.send(&[is_shadow.into(), rays.len() as u32])?.send(rays)?.input.flush()?;
        let mut seconds = [0.0f64];
        let mut distances = vec![0.0f32; rays.len()];
        let output = self.process.stdout.as_mut().ok_or("no pipe")?;
        output.read_exact(cast_slice_mut(&mut seconds))?;
        output.read_exact(cast_slice_mut(&mut distances))?;
        Ok(TimedHits { seconds: seconds[0], distances })
    }
}

fn main() -> Result<()> {
    let [program, path] = [1, 2].map(|index| std::env::args().nth(index).ok_or("give the peer's program and a scene"));
    let program = program?;
    let mut scene = Scene::open(path?)?;
    let view = scene.player().view();
    let work = workload(&mut scene, &view, SIZE)?;
    let (meshes, instances) = work.triangles();
    let placed = instances.iter().flat_map(|(mesh, columns)| {
        let transform = Affine3A::from_cols_array(columns);
        meshes[*mesh as usize].iter().map(move |&corner| transform.transform_point3(corner.into()).to_array())
    });
    let flattened: Vec<_> = placed.collect();
    println!("{} triangles in {} instances of {} meshes", flattened.len() / 3, instances.len(), meshes.len());
    let mut instanced_peer = Peer::start(&program, &meshes, &instances)?;
    let mut flat_peer = Peer::start(&program, &[flattened], &[])?;

    println!("million rays a second on one thread: Vizir; Embree with instances, and with one mesh; the ratios");
    let sets =
        [("eye", &work.primary, false), ("scattered", &work.scattered, false), ("shadow", &work.scattered, true)];
    for (name, rays, is_shadow) in sets {
        let unmeasured = BestTimes { vizir: f64::INFINITY, instanced: f64::INFINITY, flat: f64::INFINITY };
        let mut best = vec![unmeasured; rays.len().div_ceil(BATCH)];
        let mut differing = 0;
        for round in 0..ROUNDS {
            for (batch, best) in rays.chunks(BATCH).zip(&mut best) {
                let start = Instant::now();
                let own = work.cast(batch, is_shadow);
                let seconds = start.elapsed().as_secs_f64();
                let instanced = instanced_peer.cast(batch, is_shadow)?;
                let flat = flat_peer.cast(batch, is_shadow)?;
                best.vizir = best.vizir.min(seconds);
                best.instanced = best.instanced.min(instanced.seconds);
                best.flat = best.flat.min(flat.seconds);
                let differ = |(a, b): &(&f32, &f32)| round == 0 && (*a - *b).abs() > 1e-3 * a.min(**b).max(1.0);
                differing += own.iter().zip(&instanced.distances).filter(differ).count();
            }
        }
        let rate = |seconds: fn(&BestTimes) -> f64| rays.len() as f64 / 1e6 / best.iter().map(seconds).sum::<f64>();
        let own = rate(|times| times.vizir);
        let instanced = rate(|times| times.instanced);
        let flat = rate(|times| times.flat);
        let ratios = format!("{:.2}x {:.2}x", own / instanced, own / flat);
        println!(
            "{name:9} {own:6.2} {instanced:6.2} {flat:6.2}  {ratios}  {differing} of {} answers differ",
            rays.len()
        );
    }
    Ok(())
}
