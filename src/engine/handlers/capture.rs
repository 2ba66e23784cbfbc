//! The commands `capture` and `identify`.
//!
//! Depths and node ids come from a ray through each pixel, and not from a pass. So they are `pick`'s, need no adapter, and
//! are the same with any pipeline and any author's shader.

use super::rays::{self, Sight};
use crate::{
    command::{Capture, Captured, Identify, Reply},
    engine::{outputs::Outputs, state::State},
    raycast::SurfaceCache,
    scene::{
        graph::{Graph, NodeId},
        view::View,
    },
};
use glam::DVec2;
use rayon::prelude::*;
use vizir_formats::{Error, ErrorKind, Result};

/// The most pixels of a capture, which is a little over 7680 by 4320.
const MAX_PIXELS: u64 = 1 << 25;

/// The fewest rays that one task casts, since each task reads the materials that it meets anew.
const MIN_TASK_RAYS: usize = 4096;

/// The surface that a pixel shows.
#[derive(Clone, Copy)]
struct Seen {
    node: NodeId,
    depth: f32,
}

pub fn capture(state: &mut State, outputs: &mut Outputs, capture: &Capture) -> Result<Captured> {
    let (view, size) = frame(state, outputs, capture)?;
    // A picture of a size of its own must not take the place of a screen's viewport.
    outputs.keep_viewports(capture.size.is_some().into());
    let rgb = capture.rgb.unwrap_or(true).then(|| outputs.picture(state, &view, size)).transpose()?;
    let [wants_depth, wants_ids] = [capture.depth, capture.node_ids].map(|flag| flag.unwrap_or(false));
    let pixels = if wants_depth || wants_ids { surfaces(state, &view, size) } else { Vec::new() };
    let depths = pixels.iter().map(|seen| seen.map_or(f32::INFINITY, |seen| seen.depth));
    let graph = &state.scene.world.graph;
    let ids = pixels.iter().map(|seen| seen.map_or(Ok(0), |seen| id_of(graph, seen.node)));
    Ok(Captured {
        size,
        rgb: rgb.map(|picture| picture.rgb.into()),
        depth: wants_depth.then(|| Vec::from_iter(depths).into()),
        node_ids: wants_ids.then(|| ids.collect::<Result<Vec<_>>>()).transpose()?.map(Into::into),
    })
}

/// Returns the view and the size that a command means.
fn frame(state: &State, outputs: &mut Outputs, capture: &Capture) -> Result<(View, [u32; 2])> {
    let (mut view, own_size) = outputs.named_frame(state, capture.screen.as_deref(), capture.observer)?;
    if let Some(name) = &capture.camera {
        if capture.screen.is_some() {
            return Err(Error::new("give camera or screen, not both"));
        }
        view = View { is_observer: view.is_observer, ..state.player.find_camera(name)?.view_at(view.time) };
    }
    let size @ [width, height] = capture.size.unwrap_or(own_size);
    let kind = match u64::from(width) * u64::from(height) {
        1..=MAX_PIXELS => return Ok((view, size)),
        0 => ErrorKind::InvalidInput,
        _ => ErrorKind::LimitExceeded,
    };
    Err(Error::new(format!("size is {width} by {height}, and must have 1 to {MAX_PIXELS} pixels")).with_kind(kind))
}

/// Returns the surface at the centre of each pixel, with the node that `pick` would name.
fn surfaces(state: &mut State, view: &View, size: [u32; 2]) -> Vec<Option<Seen>> {
    let [width, height] = size.map(|side| side as usize);
    state.smoothed(|state| {
        let scene = &mut state.scene;
        scene.world.graph.set_observing(view.is_observer);
        let view = scene.pose(view);
        scene.look_from(&view, false);
        scene.tlas.sync(&scene.world);
        let (tlas, world) = (&scene.tlas, &scene.world);
        let camera = view.camera(size);
        let trace = |cache: &mut SurfaceCache, pixel: usize| {
            let centre = DVec2::new((pixel % width) as f64, (pixel / width) as f64) + 0.5;
            let sight = Sight::through(&view, &camera, centre / DVec2::from(size.map(f64::from)))?;
            let (node, hit) = tlas.trace(world, &sight.query, camera.position, cache)?;
            Some(Seen { node: rays::reported_node(&world.graph, node), depth: sight.depth_at(hit.t) as f32 })
        };
        let pixels = (0..width * height).into_par_iter().with_min_len(MIN_TASK_RAYS);
        let seen = pixels.map_init(SurfaceCache::default, trace).collect();
        scene.world.graph.set_observing(false);
        seen
    })
}

/// A node's id is its serial number, counted from 1.
fn id_of(graph: &Graph, node: NodeId) -> Result<u32> {
    u32::try_from(graph[node].serial + 1).map_err(|_| {
        let cause = format!("over {} nodes have been loaded, which is past the limit of node ids", u32::MAX);
        Error::new(cause).with_kind(ErrorKind::LimitExceeded)
    })
}

pub fn identify(state: &mut State, identify: &Identify) -> Result<Reply> {
    let node = match (&identify.node, identify.node_id) {
        (Some(name), None) => state.find(name)?,
        (None, Some(id)) => {
            let graph = &state.scene.world.graph;
            let found = id.checked_sub(1).and_then(|serial| graph.by_serial(serial.into()));
            let unknown = || Error::new(format!("no node has the id {id}")).with_kind(ErrorKind::NotFound);
            found.filter(|&node| graph.has(node)).ok_or_else(unknown)?
        }
        _ => return Err(Error::new("give either node or node_id")),
    };
    Ok(Reply::Identity { node_id: id_of(&state.scene.world.graph, node)?, node: state.path_of(node) })
}
