//! `DrawGeometry` in `PER_PIXEL` order. Items that some order draws right are drawn whole. The part of the picture that
//! the others cover is cut into bands, each as high as the store of fragments can hold.

use super::{
    batches::{Entry, Manner},
    pass::{Band, DrawCall, Pass},
    planner::Planner,
    tangles::{self, Footprint},
};
use crate::render::{
    assets::parts::Overlap,
    layers::{self, Parameters},
    technique::{Role, Technique},
};
use glam::{DAffine3, DVec3, UVec2};
use vizir_formats::{pipeline::Order, scene::Topology, shader::CullMode};

/// The side of the squares in which fragments are counted beforehand, in pixels.
const TILE: u32 = 16;

impl Planner<'_> {
    pub fn draw_per_pixel(&mut self, technique: &mut Technique, target: usize) {
        let (items, capacity) = (self.in_view, layers::capacity(&self.targets.list[target]));
        let queue = self.queue(technique, items, None);
        // A context that cannot be captured is sorted whole: first if it writes depth, and last if not.
        let (mut before, mut tangled, mut after) = (Vec::new(), Vec::new(), Vec::new());
        for &entry in &queue {
            let Some(wear) = technique.worn(self.assets.parts[items[entry.index()].part].material) else { continue };
            let states = wear.program.states;
            match wear.captures {
                Some(_) => tangled.push(self.footprint(entry, target, states.cull)),
                None if states.depth_write && states.depth_test => before.push(entry),
                None => after.push(entry),
            }
        }
        self.scratch.queue = queue;
        if before.is_empty() && tangled.is_empty() && after.is_empty() {
            return;
        }
        self.sort(&mut before, items, Order::BackToFront);
        self.sort(&mut after, items, Order::BackToFront);
        if self.culls {
            tangled.retain(|it| it.low.cmplt(it.high).all());
            before.extend(tangles::peel_back(&mut tangled));
            after.splice(..0, tangles::peel_front(&mut tangled));
        } else {
            before.extend(tangled.iter().map(|it| it.entry));
        }
        tangled.sort_unstable_by_key(|it| it.entry);

        let uniforms = self.uniforms_for(target);
        let (manner, pass) = (Manner::plain(self.data.push(uniforms)), self.resume(target));
        self.add_calls(technique, (items, &before), manner, pass);
        let samples = self.targets.list[target].format.samples;
        let areas = if self.culls { areas(&tangled, samples, capacity) } else { vec![([0, 0, 1, 1], u32::MAX)] };
        for ([x, y, width, height], fragments) in areas {
            let is_within = |it: &&Footprint| !self.culls || it.low.y < y + height && it.high.y > y;
            let entries: Vec<Entry> = tangled.iter().filter(is_within).map(|it| it.entry).collect();
            if !entries.is_empty() {
                self.band(technique, (target, [x, y, width, height], fragments), &entries, manner);
            }
        }
        let pass = self.resume(target);
        self.add_calls(technique, (items, &after), manner, pass);
    }

    fn footprint(&self, entry: Entry, target: usize, cull: CullMode) -> Footprint {
        let (item, eye) = (self.in_view[entry.index()], &self.eye);
        let form = self.assets.parts.form(item.part);
        // The mesh's own box is the tighter one.
        let (bounds, placed) = match &form.bounds {
            Some(own) => (own, item.world(eye.position)),
            None => (&item.bounds, DAffine3::from_translation(-eye.position)),
        };
        let view = DAffine3::from_quat(eye.rotation.inverse()) * placed;
        let to_view = |point: DVec3| view.transform_point3(point);
        let ([low, high], depths) = tangles::project(bounds, to_view, eye, self.targets.list[target].size);
        let is_ordered = form.overlap == Overlap::Ordered || form.overlap == Overlap::Convex && cull != CullMode::None;
        let corners = (form.range(entry.level()).len() as u32).min(item.limit);
        let fragments = if form.topology == Topology::TriangleList { corners / 3 } else { corners };
        // Clipping cuts a triangle into several, and each may cover some of a pixel's samples.
        let fragments = fragments.saturating_mul(self.targets.list[target].format.samples);
        Footprint { entry, low, high, depths, is_ordered, fragments }
    }

    fn band(
        &mut self,
        technique: &mut Technique,
        (target, area, fragments): (usize, [u32; 4], u32),
        entries: &[Entry],
        manner: Manner,
    ) {
        let most = layers::max_slots(self.targets.list[target].format.samples);
        let uniforms = self.uniforms;
        let parameters = |material| Parameters::new(area, fragments.min(most), &uniforms, material);
        let mut calls = |role| -> Vec<DrawCall> {
            let mut calls = self.calls(technique, (self.in_view, entries), Manner { role, ..manner });
            calls.iter_mut().for_each(|it| it.parameters = self.data.add_parameters(parameters(it.material.0)));
            calls
        };
        let (captures, spills) = (calls(Role::Capture), if fragments > most { calls(Role::Spill) } else { Vec::new() });
        let material = |entry: &Entry| self.assets.parts[self.in_view[entry.index()].part].material;
        let filters =
            entries.iter().filter_map(|it| technique.worn(material(it))?.captures.as_ref()).any(|it| it.filters);
        let parameters = self.data.add_parameters(parameters(0));
        self.passes.push(Pass::Band(Band { target, area, parameters, captures, spills, filters }));
    }
}

/// The x, y, width and height of each band, and the most fragments that a pixel of it can get.
fn areas(footprints: &[Footprint], samples: u32, capacity: u32) -> Vec<([u32; 4], u32)> {
    let end = footprints.iter().fold(UVec2::ZERO, |end, it| end.max(it.high));
    let (columns, most) = (end.x.div_ceil(TILE) as usize + 1, layers::max_slots(samples));
    // Each footprint marks its corners, and summing along both axes then gives the count in every tile.
    let mut marks = vec![0i64; columns * (end.y.div_ceil(TILE) as usize + 1)];
    for it in footprints {
        let (low, high, count) = (it.low / TILE, (it.high + TILE - 1) / TILE, i64::from(it.fragments.min(most + 1)));
        for (x, y, sign) in [(low.x, low.y, 1), (high.x, low.y, -1), (low.x, high.y, -1), (high.x, high.y, 1)] {
            marks[y as usize * columns + x as usize] += sign * count;
        }
    }
    let (mut areas, mut counts) = (Vec::<([u32; 4], u32)>::new(), vec![0; columns]);
    for (row, marks) in (0..).zip(marks.chunks(columns)) {
        counts.iter_mut().zip(marks).fold(0, |sum, (count, mark)| {
            *count += sum + mark;
            sum + mark
        });
        let (first, last) = (counts.iter().position(|&it| it > 0), counts.iter().rposition(|&it| it > 0));
        let Some((first, last)) = first.zip(last) else { continue };
        let (left, right) = (first as u32 * TILE, (last as u32 * TILE + TILE).min(end.x));
        let fragments = counts.iter().max().map_or(0, |&it| it.min(i64::from(most) + 1) as u32);
        for y in row * TILE..(row * TILE + TILE).min(end.y) {
            let grown = areas.last().filter(|([_, top, _, height], _)| top + height == y).map(
                |&([x, top, width, height], own)| {
                    ([x.min(left), top, (x + width).max(right) - x.min(left), height + 1], own.max(fragments))
                },
            );
            let fits = |([.., width, height], fragments): &([u32; 4], u32)| {
                layers::fits(width * height, *fragments, samples, capacity)
            };
            let grown = grown.filter(fits).inspect(|_| _ = areas.pop());
            areas.push(grown.unwrap_or(([left, y, right - left, 1], fragments)));
        }
    }
    areas
}
