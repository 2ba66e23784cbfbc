//! Times the ray tracer's search beside Embree's, on the same triangles and rays. `docs/ray-tracing.md` has the commands.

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
/// The sides take turns at so many rays, and each batch counts with its best round, so that other work disturbs little.
const BATCH: usize = 16_384;
const ROUNDS: usize = 5;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Ray = [f32; 7];

/// The program of `peer.c`, which ends with its input.
struct Peer(BufWriter<ChildStdin>, Child);

impl Peer {
    fn start(program: &str, meshes: &[Vec<[f32; 3]>], instances: &[(u32, [f32; 12])]) -> Result<Self> {
        let child = Command::new(program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.map_err(|error| format!("cannot run {program}: {error}"))?;
        let mut peer = Self(BufWriter::new(child.stdin.take().ok_or("no pipe")?), child);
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
        self.0.write_all(cast_slice(values))?;
        Ok(self)
    }

    /// The seconds that it took, and the distances.
    fn cast(&mut self, rays: &[Ray], is_shadow: bool) -> Result<(f64, Vec<f32>)> {
        self.send(&[is_shadow.into(), rays.len() as u32])?.send(rays)?.0.flush()?;
        let (mut seconds, mut distances) = ([0.0f64], vec![0.0f32; rays.len()]);
        let output = self.1.stdout.as_mut().ok_or("no pipe")?;
        output.read_exact(cast_slice_mut(&mut seconds))?;
        output.read_exact(cast_slice_mut(&mut distances))?;
        Ok((seconds[0], distances))
    }
}

fn main() -> Result<()> {
    let [program, path] = [1, 2].map(|index| std::env::args().nth(index).ok_or("give the peer's program and a scene"));
    let (program, mut scene) = (program?, Scene::open(path?)?);
    let view = scene.player().view();
    let work = workload(&mut scene, &view, SIZE)?;
    let (meshes, instances) = work.triangles();
    let placed = instances.iter().flat_map(|(mesh, columns)| {
        let transform = Affine3A::from_cols_array(columns);
        meshes[*mesh as usize].iter().map(move |&corner| transform.transform_point3(corner.into()).to_array())
    });
    let joined = [placed.collect::<Vec<_>>()];
    println!("{} triangles in {} instances of {} meshes", joined[0].len() / 3, instances.len(), meshes.len());
    let mut peers = [Peer::start(&program, &meshes, &instances)?, Peer::start(&program, &joined, &[])?];

    println!("million rays a second on one thread: Vizir; Embree with instances, and with one mesh; the ratios");
    let sets =
        [("eye", &work.primary, false), ("scattered", &work.scattered, false), ("shadow", &work.scattered, true)];
    for (name, rays, is_shadow) in sets {
        let (mut best, mut differing) = (vec![[f64::INFINITY; 3]; rays.len().div_ceil(BATCH)], 0);
        for round in 0..ROUNDS {
            for (batch, best) in rays.chunks(BATCH).zip(&mut best) {
                let start = Instant::now();
                let own = work.cast(batch, is_shadow);
                let seconds = start.elapsed().as_secs_f64();
                let (instanced, flat) = (peers[0].cast(batch, is_shadow)?, peers[1].cast(batch, is_shadow)?);
                *best = [best[0].min(seconds), best[1].min(instanced.0), best[2].min(flat.0)];
                let differ = |(a, b): &(&f32, &f32)| round == 0 && (*a - *b).abs() > 1e-3 * a.min(**b).max(1.0);
                differing += own.iter().zip(&instanced.1).filter(differ).count();
            }
        }
        let [own, instanced, flat] =
            [0, 1, 2].map(|side| rays.len() as f64 / 1e6 / best.iter().map(|it| it[side]).sum::<f64>());
        let ratios = format!("{:.2}x {:.2}x", own / instanced, own / flat);
        println!(
            "{name:9} {own:6.2} {instanced:6.2} {flat:6.2}  {ratios}  {differing} of {} answers differ",
            rays.len()
        );
    }
    Ok(())
}
