//! Answers a host's requests for heights and lines of sight.

use super::{axes, fleet::Fleet};
use crate::{
    engine::{Engine, handlers::rays},
    scene::{event::Hit, graph::NodeId, ray::Ray},
};
use glam::{DQuat, DVec3};
use vizir_formats::{
    Result,
    cigi::{Answer, Goal, Height, Point, Question, Request, Sighting},
    texture::srgb_from_linear,
    transform::aim,
};

/// The most see-through surfaces that a line of sight passes. The next one stops it.
const MAX_LAYERS: usize = 64;

/// A request that cannot be answered gets an answer that says so, and leaves a fault.
pub fn answer(engine: &mut Engine, fleet: &mut Fleet, &Request { id, point, question, .. }: &Request) -> Answer {
    engine.state.pose();
    match question {
        Question::Height(kind) => {
            let ground = ground(engine, fleet, point, kind).map_err(|error| fleet.faults.push(error)).ok().flatten();
            match kind {
                Height::AboveTerrain => Answer::AboveTerrain(id, ground.map(|it| it[0])),
                Height::OfTerrain => Answer::OfTerrain(id, ground.map(|it| it[1])),
                Height::Extended => Answer::Ground(id, ground),
            }
        }
        Question::Sight { goal, threshold, is_extended, is_relative } => {
            let sighting = sight(engine, fleet, (point, goal), threshold, is_relative);
            let sighting = sighting.map_err(|error| fleet.faults.push(error)).unwrap_or_default();
            if is_extended { Answer::ExtendedSight(id, sighting) } else { Answer::Sight(id, sighting) }
        }
    }
}

/// A point's position, and the rotation from which angles count there.
fn place(engine: &Engine, fleet: &mut Fleet, point: Point) -> Result<(DVec3, DQuat)> {
    match point {
        Point::Geodetic(point) => Ok(fleet.probe.earth.place(point)),
        Point::Entity(id, offset) => {
            let world = engine.scene().world.graph[fleet.get(id)?.node].world();
            Ok((world.translation + aim(world) * axes::vector(offset), aim(world)))
        }
    }
}

/// The height above it, its own height, and the bearing of its normal.
fn ground(engine: &mut Engine, fleet: &mut Fleet, point: Point, kind: Height) -> Result<Option<[f64; 4]>> {
    let (probe, position) = (fleet.probe, place(engine, fleet, point)?.0);
    let point = if let Point::Geodetic(point) = point { point } else { probe.earth.geodetic(position) };
    // Indoors, the ground is the floor and not the roof.
    let below = if kind == Height::OfTerrain { None } else { probe.below(engine, point)? };
    let found = if below.is_some() { below } else { probe.highest(engine, point)? };
    Ok(found.map(|(height, hit)| {
        let [azimuth, elevation] = axes::bearing(probe.earth.place(point).1.inverse() * DVec3::from(hit.normal));
        [point[2] - height, height, azimuth, elevation]
    }))
}

fn sight(
    engine: &mut Engine,
    fleet: &mut Fleet,
    (source, goal): (Point, Goal),
    threshold: u8,
    is_relative: bool,
) -> Result<Sighting> {
    let ((origin, turn), earth) = (place(engine, fleet, source)?, fleet.probe.earth);
    let (direction, [near, far]) = match goal {
        Goal::Point(point) => {
            let span = place(engine, fleet, point)?.0 - origin;
            (span.normalize_or(DVec3::Y), [0.0, span.length()])
        }
        Goal::Vector([azimuth, elevation], range) => {
            (turn * axes::rotation([0.0, elevation, azimuth]) * DVec3::NEG_Z, range)
        }
    };
    let own = if let Point::Entity(id, _) = source { fleet.get(id)?.model.top } else { None };
    let ray = rays::ray(origin + near * direction, direction, far - near)?;
    let Some((node, hit)) = pierce(engine, ray, own, threshold)? else {
        let clear = Sighting {
            is_valid: true,
            is_clear: true,
            range: far,
            point: earth.geodetic(ray.at(ray.reach)),
            ..Sighting::default()
        };
        return Ok(if matches!(goal, Goal::Point(_)) { clear } else { Sighting::default() });
    };
    let (entity, position) = (fleet.owner(engine, node), DVec3::from(hit.position));
    let geodetic = earth.geodetic(position);
    let (point, turn) = match entity.filter(|_| is_relative) {
        Some(id) => place(engine, fleet, Point::Entity(id, [0.0; 3]))
            .map(|(at, turn)| (axes::offset(turn.inverse() * (position - at)), turn))?,
        None => (geodetic, earth.place(geodetic).1),
    };
    let [red, green, blue, alpha] = hit.color.map(|it| f64::from(it).clamp(0.0, 1.0));
    let color = [srgb_from_linear(red), srgb_from_linear(green), srgb_from_linear(blue), alpha]
        .map(|it| (255.0 * it).round() as u8);
    let normal = axes::bearing(turn.inverse() * DVec3::from(hit.normal));
    let is_relative = is_relative && entity.is_some();
    let range = position.distance(origin);
    Ok(Sighting { is_valid: true, is_clear: false, entity, range, point, is_relative, color, normal })
}

/// The first surface with enough alpha, other than those of the model that looks.
fn pierce(engine: &mut Engine, mut ray: Ray, own: Option<NodeId>, threshold: u8) -> Result<Option<(NodeId, Hit)>> {
    for layer in 0.. {
        match rays::cast(&mut engine.state, ray, |world, id| world.graph.lineage(id).all(|it| Some(it) != own))? {
            Some((_, hit)) if (255.0 * hit.color[3]).round() < threshold.into() && layer < MAX_LAYERS => {
                let past = hit.distance + 1e-4;
                ray = Ray { origin: ray.at(past), reach: (ray.reach - past).max(0.0), ..ray };
            }
            None => break,
            found => return Ok(found),
        }
    }
    Ok(None)
}
