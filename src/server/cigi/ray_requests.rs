//! Answers a host's requests for the height above or of terrain (HAT, HOT) and for a line of sight (LOS).

use super::{
    axes::{self},
    entities::EntitySet,
};
use crate::{
    engine::{Engine, handlers::rays},
    raycast::RayQuery,
    scene::pose::Pose,
    scene::ray::AlphaThreshold,
};
use glam::DVec3;
use vizir_formats::{
    Result,
    cigi::{HeightKind, LineOfSightEnd, LineOfSightResult, MissionFunction, MissionRequest, Point, Response},
    texture::srgb_from_linear,
};

/// The height and slope of the ground at a point.
#[derive(Clone, Copy)]
struct TerrainSample {
    height_above: f64,
    height_of: f64,
    /// The azimuth and elevation of its normal.
    normal: [f64; 2],
}

/// A request that cannot be answered gets an answer that says so, and a fault is noted.
pub fn answer(engine: &mut Engine, entities: &mut EntitySet, request: &MissionRequest) -> Response {
    let MissionRequest { id, point, function, .. } = *request;
    engine.state.pose();
    match function {
        MissionFunction::Height(kind) => {
            let sample = sample_terrain(engine, entities, point, kind);
            let sample = sample.map_err(|error| entities.faults.push(error)).ok().flatten();
            match kind {
                HeightKind::AboveTerrain => Response::AboveTerrain(id, sample.map(|sample| sample.height_above)),
                HeightKind::OfTerrain => Response::OfTerrain(id, sample.map(|sample| sample.height_of)),
                HeightKind::Extended => {
                    let fields = |TerrainSample { height_above, height_of, normal: [azimuth, elevation] }| {
                        [height_above, height_of, azimuth, elevation]
                    };
                    Response::ExtendedHeight(id, sample.map(fields))
                }
            }
        }
        MissionFunction::LineOfSight { end, threshold, is_extended, is_relative } => {
            let result = line_of_sight(engine, entities, point, end, threshold, is_relative);
            let result = result.map_err(|error| entities.faults.push(error)).unwrap_or_default();
            if is_extended { Response::ExtendedLineOfSight(id, result) } else { Response::LineOfSight(id, result) }
        }
    }
}

/// A point's position in the world, and the rotation from which angles count there.
fn frame_at(engine: &Engine, entities: &mut EntitySet, point: Point) -> Result<Pose> {
    match point {
        Point::Geodetic(point) => Ok(entities.heights.earth.local_frame(point)),
        Point::Entity(id, offset) => {
            let entity = Pose::of_node(engine.scene().world.graph.world(entities.get(id)?.node));
            Ok(Pose { position: entity.transform_point(axes::vector(offset)), ..entity })
        }
    }
}

fn sample_terrain(
    engine: &mut Engine,
    entities: &mut EntitySet,
    point: Point,
    kind: HeightKind,
) -> Result<Option<TerrainSample>> {
    let heights = entities.heights;
    let point @ [.., altitude] = match point {
        Point::Geodetic(point) => point,
        Point::Entity(..) => heights.earth.geodetic(frame_at(engine, entities, point)?.position),
    };
    // Indoors, the ground is the floor and not the roof.
    let below = if kind == HeightKind::OfTerrain { None } else { heights.below(engine, point)? };
    let ground = if below.is_some() { below } else { heights.highest(engine, point)? };
    Ok(ground.map(|ground| TerrainSample {
        height_above: altitude - ground.altitude,
        height_of: ground.altitude,
        normal: axes::bearing(heights.earth.local_frame(point).rotation.inverse() * ground.normal),
    }))
}

fn line_of_sight(
    engine: &mut Engine,
    entities: &mut EntitySet,
    source: Point,
    end: LineOfSightEnd,
    threshold: u8,
    is_relative: bool,
) -> Result<LineOfSightResult> {
    let earth = entities.heights.earth;
    let start = frame_at(engine, entities, source)?;
    let (direction, [near, far]) = match end {
        LineOfSightEnd::Point(point) => {
            let span = frame_at(engine, entities, point)?.position - start.position;
            (span.normalize_or(DVec3::Y), [0.0, span.length()])
        }
        LineOfSightEnd::Vector { direction: [azimuth, elevation], ranges: range } => {
            (start.rotation * axes::rotation([0.0, elevation, azimuth]) * DVec3::NEG_Z, range)
        }
    };
    let own = if let Point::Entity(id, _) = source { entities.get(id)?.model.top } else { None };
    let ray = rays::ray(start.position + near * direction, direction, far - near)?;
    // What cannot be seen blocks no line of sight, even if the host leaves the threshold at 0.
    let threshold = AlphaThreshold(threshold.max(AlphaThreshold::VISIBLE.0));
    let Some((node, hit)) = rays::cast(
        &mut engine.state,
        &RayQuery {
            ignored: own.as_slice(),
            threshold,
            is_line_of_sight: true,
            passes_shapes: true,
            ..RayQuery::new(ray)
        },
    )?
    else {
        let clear = LineOfSightResult {
            is_valid: true,
            is_clear: true,
            range: far,
            point: earth.geodetic(ray.at(ray.t_max)),
            ..LineOfSightResult::default()
        };
        return Ok(if matches!(end, LineOfSightEnd::Point(_)) { clear } else { LineOfSightResult::default() });
    };
    let entity = entities.owner(engine, node);
    let position = DVec3::from(hit.position);
    let (point, frame) = match entity.filter(|_| is_relative) {
        Some(id) => {
            let frame = frame_at(engine, entities, Point::Entity(id, [0.0; 3]))?;
            (axes::offset(frame.inverse_transform_point(position)), frame)
        }
        None => {
            let point = earth.geodetic(position);
            (point, earth.local_frame(point))
        }
    };
    let [red, green, blue, alpha] = hit.color.map(|channel| f64::from(channel).clamp(0.0, 1.0));
    let color = [srgb_from_linear(red), srgb_from_linear(green), srgb_from_linear(blue), alpha]
        .map(|channel| (255.0 * channel).round() as u8);
    let normal = axes::bearing(frame.rotation.inverse() * DVec3::from(hit.normal));
    let is_relative = is_relative && entity.is_some();
    let range = position.distance(start.position);
    Ok(LineOfSightResult { is_valid: true, is_clear: false, entity, range, point, is_relative, color, normal })
}
