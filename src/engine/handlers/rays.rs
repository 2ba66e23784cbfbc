//! The commands that ask what lies along a line: `ray` and `pick`.

use crate::{
    command::{Hit, HitDetails},
    engine::state::State,
    scene::{graph::NodeId, ray::Ray, view::View, world::World},
};
use glam::{DVec2, DVec3};
use vizir_formats::{Error, Result, scene::Kind};

/// A ray with a unit direction.
pub fn ray(origin: DVec3, direction: DVec3, t_max: f64) -> Result<Ray> {
    let direction = direction.try_normalize().filter(|_| t_max >= 0.0 && origin.is_finite());
    let direction =
        direction.ok_or_else(|| Error::new("a ray needs a direction with a length, and a distance from 0 up"))?;
    Ok(Ray { origin, direction, t_max })
}

/// The nearest shown node that `counts`, as the scene stands now.
pub fn cast(state: &mut State, ray: Ray, counts: impl FnMut(&World, NodeId) -> bool) -> Result<Option<(NodeId, Hit)>> {
    state.pose();
    let Some((id, mut strike)) = state.scene.caster.cast(&mut state.scene.world, ray, counts)? else { return Ok(None) };
    let node = &state.scene.world.graph[id];
    if let Kind::Mesh(mesh) = &node.kind {
        let material = state.scene.world.material(&mesh.material, &node.place)?;
        let diffuse = state.scene.world.surface(&material, node).diffuse;
        strike.color = diffuse.with_w(diffuse.w * node.opacity()).into();
        strike.details = Some(HitDetails::Mesh { material: material.name().into(), mesh: state.path_of(id) });
    }
    let (world, graph) = (&state.scene.world, &state.scene.world.graph);
    let holder = world.model_of(id).filter(|_| matches!(graph[id].kind, Kind::Mesh(_))).map_or(id, |(model, ..)| model);
    let named =
        [holder, id].into_iter().chain(graph.lineage(holder)).find(|&id| !graph[id].name.is_empty()).unwrap_or(holder);
    let path = graph.whole_path(named).split_off(1);
    Ok(Some((
        id,
        Hit {
            node: state.path_of(named),
            path,
            position: ray.at(strike.t).into(),
            normal: (strike.normal + 0.0).into(),
            distance: strike.t,
            color: strike.color,
            details: strike.details,
        },
    )))
}

/// What a picture of `size` shows at a point, which is in pixels from its top left corner.
pub fn pick(state: &mut State, view: &View, size: [u32; 2], point: [f64; 2]) -> Result<Option<Hit>> {
    let share = DVec2::from(point) / DVec2::from(size.map(f64::from));
    if share.min_element() < 0.0 || share.max_element() > 1.0 {
        return Err(Error::new(format!("the point is outside the picture, which is {} by {}", size[0], size[1])));
    }
    state.smoothed(|state| {
        let (view, sign) = (state.scene.pose(view), |is_flipped: bool| if is_flipped { -1.0 } else { 1.0 });
        let signs = DVec2::new(sign(view.mirror[0]), -sign(view.mirror[1]));
        let aside = DVec2::from(view.shift) + (2.0 * share - 1.0) * signs * DVec2::from(view.half_extents(size));
        let (eye, rotation) = view.eye();
        let (origin, step) = match view.lens.orthographic {
            true => (eye + rotation * aside.extend(0.0), rotation * DVec3::NEG_Z),
            false => (eye, rotation * aside.extend(-1.0)),
        };
        // What the clip planes cut away is not in the picture.
        let t_max = view.far.map_or(f64::INFINITY, |far| (far - view.near) * step.length());
        let found = cast(state, ray(origin + step * view.near, step, t_max)?, |_, _| true)?;
        Ok(found.map(|(_, hit)| Hit { distance: hit.distance + view.near * step.length(), ..hit }))
    })
}
