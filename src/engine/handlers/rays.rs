//! The commands that cast a ray: `ray` and `pick`.

use crate::{
    command::{CastRay, CastRays, Hit, HitDetails, MAX_IGNORED},
    engine::state::State,
    model::camera::Camera,
    raycast::RayQuery,
    scene::{
        graph::{Graph, NodeId},
        ray::{AlphaThreshold, Ray},
        view::View,
    },
};
use glam::{DVec2, DVec3};
use vizir_formats::{Error, ErrorKind, Result, scene::Kind};

/// The most rays of a batch.
const MAX_RAYS: usize = 10_000;

/// Makes a ray with a unit direction.
pub fn ray(origin: DVec3, direction: DVec3, t_max: f64) -> Result<Ray> {
    let direction = direction.try_normalize().filter(|_| t_max >= 0.0 && origin.is_finite());
    let direction =
        direction.ok_or_else(|| Error::new("a ray needs a direction with a length, and a distance from 0 up"))?;
    Ok(Ray { origin, direction, t_max })
}

/// Returns the nearest hit in the scene as it stands now, with the node that is hit.
pub fn cast(state: &mut State, query: &RayQuery) -> Result<Option<(NodeId, Hit)>> {
    state.pose();
    let Some((id, mut hit)) = state.scene.tlas.cast(&mut state.scene.world, query)? else { return Ok(None) };
    let world = &state.scene.world;
    let node = &world.graph[id];
    let named = reported_node(&world.graph, id);
    let path = world.graph.whole_path(named).split_off(1);
    if let Some(material) = node.kind.surface_material() {
        let material = world.material(material, &node.place)?;
        let surface = world.surface(&material, node);
        // Without a threshold the hit's opacity is the node's alone.
        let alpha = if query.threshold == AlphaThreshold::NONE { surface.nominal_opacity() } else { 1.0 };
        hit.color = surface.diffuse.with_w(alpha * hit.color[3]).into();
        hit.details = Some(HitDetails::Mesh { material: material.name().into(), mesh: state.path_of(id) });
    }
    let hit = Hit {
        node: state.path_of(named),
        path,
        position: query.ray.at(hit.t).into(),
        // Adding 0 turns -0 into 0.
        normal: (hit.normal + 0.0).into(),
        distance: hit.t,
        color: hit.color,
        details: hit.details,
    };
    Ok(Some((id, hit)))
}

/// Returns the node that a hit names: a mesh's model, or else the first node with a name from the one that is hit upwards.
pub fn reported_node(graph: &Graph, id: NodeId) -> NodeId {
    let model = graph.lineage(id).find(|&id| matches!(graph[id].kind, Kind::Model(_)));
    let owner = model.filter(|_| matches!(graph[id].kind, Kind::Mesh(_))).unwrap_or(id);
    [owner, id].into_iter().chain(graph.lineage(owner)).find(|&id| !graph[id].name.is_empty()).unwrap_or(owner)
}

/// Finds the nodes of a command's `ignore`.
pub fn find_ignored(state: &mut State, names: Option<&[String]>) -> Result<Vec<NodeId>> {
    let names = names.unwrap_or_default();
    if names.len() > MAX_IGNORED {
        let cause = format!("ignore has {} nodes, past the limit of {MAX_IGNORED}", names.len());
        return Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded));
    }
    names.iter().map(|name| state.find(name).map_err(|error| error.context("ignore"))).collect()
}

pub fn cast_command(state: &mut State, command: &CastRay) -> Result<Option<Hit>> {
    cast_with_defaults(state, command, &RayDefaults::default())
}

pub fn cast_batch(state: &mut State, batch: &CastRays) -> Result<Vec<Option<Hit>>> {
    if batch.rays.len() > MAX_RAYS {
        let cause = format!("there are {} rays, past the limit of {MAX_RAYS}", batch.rays.len());
        return Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded));
    }
    let ignored = find_ignored(state, batch.ignore.as_deref())?;
    let defaults = RayDefaults { distance: batch.distance, see_through: batch.see_through, ignored };
    let cast_one = |(index, command)| {
        cast_with_defaults(state, command, &defaults).map_err(|error| error.context(format_args!("rays[{index}]")))
    };
    batch.rays.iter().enumerate().map(cast_one).collect()
}

/// What a batch states for all of its rays.
#[derive(Default)]
struct RayDefaults {
    distance: Option<f64>,
    see_through: Option<bool>,
    ignored: Vec<NodeId>,
}

fn cast_with_defaults(state: &mut State, command: &CastRay, defaults: &RayDefaults) -> Result<Option<Hit>> {
    let distance = command.distance.or(defaults.distance).unwrap_or(f64::INFINITY);
    let ray = ray(command.origin.into(), command.direction.into(), distance)?;
    let mut ignored = find_ignored(state, command.ignore.as_deref())?;
    ignored.extend(&defaults.ignored);
    let sees_through = command.see_through.or(defaults.see_through).unwrap_or(false);
    let threshold = if sees_through { AlphaThreshold::VISIBLE } else { AlphaThreshold::NONE };
    Ok(cast(state, &RayQuery { ignored: &ignored, threshold, ..RayQuery::new(ray) })?.map(|(_, hit)| hit))
}

/// Returns what a picture of `size` shows at a point, which is in pixels from its top left corner.
pub fn pick(state: &mut State, view: &View, size: [u32; 2], point: [f64; 2]) -> Result<Option<Hit>> {
    let uv = DVec2::from(point) / DVec2::from(size.map(f64::from));
    if uv.min_element() < 0.0 || uv.max_element() > 1.0 {
        return Err(Error::new(format!("the point is outside the picture, which is {} by {}", size[0], size[1])));
    }
    state.smoothed(|state| {
        let view = state.scene.pose(view);
        let Some(sight) = Sight::through(&view, &view.camera(size), uv) else { return Ok(None) };
        state.scene.world.graph.set_observing(view.is_observer);
        let found = cast(state, &sight.query);
        state.scene.world.graph.set_observing(false);
        Ok(found?.map(|(_, hit)| Hit { distance: hit.distance + sight.t_near, ..hit }))
    })
}

/// The ray that finds what a picture shows at one point. What the clip planes cut away is not in the picture, so it runs
/// from the near plane to the far one.
pub struct Sight {
    pub query: RayQuery<'static>,
    /// The distance from the eye's plane to the ray's origin.
    t_near: f64,
    length_per_depth: f64,
}

impl Sight {
    /// `uv` runs from 0 at the picture's top left corner to 1. Returns `None` where a projector is dark.
    pub fn through(view: &View, camera: &Camera, uv: DVec2) -> Option<Self> {
        let uv = view.warp.as_ref().map_or(Some(uv), |warp| warp.source(uv))?;
        let sign = |is_flipped: bool| if is_flipped { -1.0 } else { 1.0 };
        let signs = DVec2::new(sign(view.mirror[0]), -sign(view.mirror[1]));
        let own = camera.ray(camera.shift + (2.0 * uv - 1.0) * signs * camera.half);
        let query = RayQuery {
            threshold: AlphaThreshold::VISIBLE,
            is_line_of_sight: true,
            passes_back_faces: true,
            ..RayQuery::new(ray(camera.position + own.origin, own.direction, own.t_max).ok()?)
        };
        Some(Self { query, t_near: own.t_near, length_per_depth: own.length_per_depth })
    }

    /// Returns the distance along the view's axis of a point of the ray.
    pub fn depth_at(&self, t: f64) -> f64 {
        (self.t_near + t) / self.length_per_depth
    }
}
