//! The commands that cast a ray: `ray` and `pick`.

use crate::{
    command::{CastRay, Hit, HitDetails},
    engine::state::State,
    raycast::RayQuery,
    scene::{
        graph::NodeId,
        ray::{AlphaThreshold, Ray},
        view::View,
        world::World,
    },
};
use glam::{DVec2, DVec3};
use vizir_formats::{Error, Result, scene::Kind};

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
    let named = reported_node(world, id);
    let path = world.graph.whole_path(named).split_off(1);
    if let Kind::Mesh(mesh) = &node.kind {
        let material = world.material(&mesh.material, &node.place)?;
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
fn reported_node(world: &World, id: NodeId) -> NodeId {
    let graph = &world.graph;
    let model = world.model_of(id).filter(|_| matches!(graph[id].kind, Kind::Mesh(_)));
    let owner = model.map_or(id, |model| model.id);
    [owner, id].into_iter().chain(graph.lineage(owner)).find(|&id| !graph[id].name.is_empty()).unwrap_or(owner)
}

pub fn cast_command(state: &mut State, command: &CastRay) -> Result<Option<Hit>> {
    let ray = ray(command.origin.into(), command.direction.into(), command.distance.unwrap_or(f64::INFINITY))?;
    Ok(cast(state, &RayQuery::new(ray))?.map(|(_, hit)| hit))
}

/// Returns what a picture of `size` shows at a point, which is in pixels from its top left corner.
pub fn pick(state: &mut State, view: &View, size: [u32; 2], point: [f64; 2]) -> Result<Option<Hit>> {
    let uv = DVec2::from(point) / DVec2::from(size.map(f64::from));
    if uv.min_element() < 0.0 || uv.max_element() > 1.0 {
        return Err(Error::new(format!("the point is outside the picture, which is {} by {}", size[0], size[1])));
    }
    state.smoothed(|state| {
        let view = state.scene.pose(view);
        let sign = |is_flipped: bool| if is_flipped { -1.0 } else { 1.0 };
        let signs = DVec2::new(sign(view.mirror[0]), -sign(view.mirror[1]));
        let camera = view.camera(size);
        // What the clip planes cut away is not in the picture.
        let sight = camera.ray(camera.shift + (2.0 * uv - 1.0) * signs * camera.half);
        let ray = ray(camera.position + sight.origin, sight.direction, sight.t_max)?;
        let found = cast(
            state,
            &RayQuery { threshold: AlphaThreshold::VISIBLE, is_line_of_sight: true, ..RayQuery::new(ray) },
        )?;
        Ok(found.map(|(_, hit)| Hit { distance: hit.distance + sight.t_near, ..hit }))
    })
}
