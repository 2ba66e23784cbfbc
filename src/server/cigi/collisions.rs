//! Tests the entities' collision segments and volumes once a frame, by a sweep like that of the watches.
//!
//! What collides at the end of the frame is reported, and so is what has met only on the way there.

use super::{entities::EntitySet, entity::Entity, probes::Volume};
use crate::{
    engine::Engine,
    model::bounds::Aabb,
    raycast::{Approach, Limits, RayQuery, Surface, Sweep, TOUCHING, Triangle},
    scene::{graph::NodeId, motion_log::Sweeper, ray::Ray},
};
use vizir_formats::{
    Error, ErrorKind, Result,
    cigi::{CollisionDefinition, CollisionDetail, CollisionNotification},
    scene::Kind,
};

/// The most segments and volumes that are enabled at once.
const MAX_PROBES: usize = 1024;

/// The most notifications in a message.
const MAX_NOTIFICATIONS: usize = 500;

fn probe_count(entities: &EntitySet) -> usize {
    entities.by_id.values().map(|entity| entity.probes.count()).sum()
}

pub fn define(entities: &mut EntitySet, definition: CollisionDefinition) -> Result<()> {
    if entities.get(definition.entity)?.probes.is_new(&definition) && probe_count(entities) >= MAX_PROBES {
        let cause = format!("there are {MAX_PROBES} collision segments and volumes already, which is the limit");
        return Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded));
    }
    entities.get(definition.entity)?.probes.define(definition);
    Ok(())
}

/// Where a segment meets a surface.
struct SegmentHit {
    surface: NodeId,
    distance: f64,
}

struct SegmentTest<'a> {
    entity: &'a Entity,
    id: u8,
    segment: &'a Triangle,
    hit: Option<SegmentHit>,
}

/// A volume of an entity that is shown.
struct PlacedVolume<'a> {
    entity: &'a Entity,
    id: u8,
    volume: &'a Volume,
    /// In the world, throughout the frame.
    bounds: Aabb,
}

impl PlacedVolume<'_> {
    fn surface(&self) -> Surface<'_> {
        Surface::Carried { by: self.entity.node, triangles: &self.volume.triangles }
    }
}

/// Ends the frame for the entities' segments and volumes.
pub fn detect(engine: &mut Engine, entities: &mut EntitySet) -> Vec<CollisionNotification> {
    if probe_count(entities) == 0 {
        let scene = &mut engine.state.scene;
        scene.tlas.stop_sweeping(Sweeper::Probes, &mut scene.world.graph);
        return Vec::new();
    }
    engine.state.pose();
    let graph = &engine.scene().world.graph;
    let shown: Vec<&Entity> = entities.by_id.values().filter(|entity| graph[entity.node].is_shown()).collect();
    let mut segments = Vec::new();
    for &entity in shown.iter().filter(|entity| entity.state.detects_collisions) {
        for (&id, segment) in &entity.probes.segments {
            let hit = cast_segment(engine, entity, segment).map_err(|fault| entities.faults.push(fault));
            segments.push(SegmentTest { entity, id, segment, hit: hit.ok().flatten() });
        }
    }
    let mut notifications = Vec::new();
    let scene = &mut engine.state.scene;
    scene.tlas.sweep(Sweeper::Probes, &mut scene.world, |sweep| {
        for test in segments.iter_mut().filter(|test| test.hit.is_none() && test.entity.probes.were_tested) {
            test.hit = sweep_segment(sweep, test.entity, test.segment);
        }
        notifications = test_volumes(sweep, &shown, entities.heights.entities);
        entities.faults.extend(sweep.budget.renew().err());
    });
    notifications.extend(segments.into_iter().filter_map(|SegmentTest { entity, id, hit, .. }| {
        let SegmentHit { surface, distance } = hit?;
        let contacted_entity = entities.owner(engine, surface);
        Some(CollisionNotification {
            entity: entity.state.id,
            id,
            contacted_entity,
            detail: CollisionDetail::Segment { distance },
        })
    }));
    let graph = &engine.scene().world.graph;
    for entity in entities.by_id.values_mut() {
        entity.probes.were_tested = entity.state.detects_collisions && graph[entity.node].is_shown();
    }
    notifications.truncate(MAX_NOTIFICATIONS);
    notifications
}

/// Finds the first surface along a segment as it stands.
fn cast_segment(engine: &mut Engine, entity: &Entity, &[start, end, _]: &Triangle) -> Result<Option<SegmentHit>> {
    let scene = &mut engine.state.scene;
    let [origin, tip] = [start, end].map(|point| scene.world.graph.world(entity.node).transform_point3(point));
    let Some(direction) = (tip - origin).try_normalize() else { return Ok(None) };
    let ray = Ray { origin, direction, t_max: origin.distance(tip) };
    let query = RayQuery { ignored: entity.model.top.as_slice(), passes_shapes: true, ..RayQuery::new(ray) };
    Ok(scene.tlas.cast(&mut scene.world, &query)?.map(|(surface, hit)| SegmentHit { surface, distance: hit.t }))
}

/// Returns the surfaces that may be in a box during the frame, without shapes and what is at and below `ignored`.
fn surfaces_in(sweep: &Sweep, bounds: &Aabb, ignored: Option<NodeId>) -> Vec<NodeId> {
    let graph = sweep.graph();
    let mut surfaces = Vec::new();
    sweep.visit_passing(bounds, |node| surfaces.push(node));
    surfaces.retain(|&node| {
        !matches!(graph[node].kind, Kind::Shape(_)) && graph.lineage(node).all(|above| Some(above) != ignored)
    });
    surfaces
}

/// Finds where two surfaces meet during the frame. A meeting at its very start was the last frame's to report.
fn new_approach(sweep: &mut Sweep, surfaces: [Surface; 2], reach: f64) -> Option<Approach> {
    sweep.first_approach(surfaces, reach).filter(|approach| approach.time > 0.0)
}

fn sweep_segment(sweep: &mut Sweep, entity: &Entity, segment: &Triangle) -> Option<SegmentHit> {
    let probe = Surface::Carried { by: entity.node, triangles: std::slice::from_ref(segment) };
    let bounds = sweep.swept_bounds(probe).grown(TOUCHING);
    let meetings = surfaces_in(sweep, &bounds, entity.model.top)
        .into_iter()
        .filter_map(|node| Some((node, new_approach(sweep, [probe, Surface::Node(node)], TOUCHING)?)));
    let (surface, approach) = meetings.min_by(|a, b| a.1.time.total_cmp(&b.1.time))?;
    let start = sweep.world_at(entity.node, approach.time).transform_point3(segment[0]);
    Some(SegmentHit { surface, distance: start.distance(approach.points[0]) })
}

/// `entities_top` is the node that holds all entities.
fn test_volumes(sweep: &mut Sweep, shown: &[&Entity], entities_top: Option<NodeId>) -> Vec<CollisionNotification> {
    let mut volumes = Vec::new();
    for &entity in shown {
        for (&id, volume) in &entity.probes.volumes {
            let mut placed = PlacedVolume { entity, id, volume, bounds: Aabb::EMPTY };
            placed.bounds = sweep.swept_bounds(placed.surface()).grown(volume.radius + TOUCHING);
            volumes.push(placed);
        }
    }
    let mut notifications = Vec::new();
    for own in volumes.iter().filter(|volume| volume.entity.state.detects_collisions) {
        if notifications.len() >= MAX_NOTIFICATIONS {
            break;
        }
        let notification = |other: Option<&PlacedVolume>| CollisionNotification {
            entity: own.entity.state.id,
            id: own.id,
            contacted_entity: other.map(|other| other.entity.state.id),
            detail: CollisionDetail::Volume { contacted_volume: other.map_or(0, |other| other.id) },
        };
        let near =
            volumes.iter().filter(|other| other.entity.node != own.entity.node && other.bounds.touches(&own.bounds));
        notifications
            .extend(near.filter(|other| volumes_meet(sweep, own, other)).map(|other| notification(Some(other))));
        if surfaces_in(sweep, &own.bounds, entities_top).into_iter().any(|node| volume_meets_node(sweep, own, node)) {
            notifications.push(notification(None));
        }
    }
    notifications
}

fn surfaces_meet(sweep: &mut Sweep, own: &PlacedVolume, other: Surface, other_radius: f64) -> bool {
    let surfaces = [own.surface(), other];
    let reach = own.volume.radius + other_radius + TOUCHING;
    sweep.distance(surfaces, Limits::any_within(reach), None).is_some()
        || own.entity.probes.were_tested && new_approach(sweep, surfaces, reach).is_some()
}

fn volumes_meet(sweep: &mut Sweep, own: &PlacedVolume, other: &PlacedVolume) -> bool {
    let graph = sweep.graph();
    let holds_centre = |outer: &PlacedVolume, inner: &PlacedVolume| {
        let centre = graph.world(inner.entity.node).transform_point3(inner.volume.pose.position);
        outer.volume.box_contains(graph.world(outer.entity.node).inverse().transform_point3(centre))
    };
    holds_centre(own, other)
        || holds_centre(other, own)
        || surfaces_meet(sweep, own, other.surface(), other.volume.radius)
}

fn volume_meets_node(sweep: &mut Sweep, own: &PlacedVolume, node: NodeId) -> bool {
    let entity_from_world = sweep.graph().world(own.entity.node).inverse();
    let corners = sweep.swept_bounds(Surface::Node(node)).corners();
    corners.into_iter().all(|corner| own.volume.box_contains(entity_from_world.transform_point3(corner)))
        || surfaces_meet(sweep, own, Surface::Node(node), 0.0)
}
