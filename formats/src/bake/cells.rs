//! The cells of a light map and of a probe grid that walls divide.
//!
//! A cell is the square between four texels' centres, or the box between eight probes. Corner c lies at bit 0 of c along
//! x, bit 1 along y and bit 2 along z. Planes cut the cell into regions, and each region blends only the corners on its own
//! side of the walls. Where a wall ends within a cell of probes, an occluder says which corners each point sees past it.
//! `probes.wgsl` and `light_map.wgsl` have the same formulas.

use bytemuck::{Pod, Zeroable};
use glam::{FloatExt, IVec3, UVec3, Vec2, Vec3, Vec3Swizzles};

/// The greatest number in a plane or a region. Three such fit the mantissas of an RGB9E5 texel.
const MAX_NUMBER: u16 = 511;
/// The number that stands for 0 in a plane.
const ZERO: f32 = 255.0;
/// The greatest offset of a plane. Those that meet the cell have at most 0.5.
const PLANE_REACH: f32 = 0.6;
/// In a [`DividedCell`]'s region, marks a substitute probe.
const SUBSTITUTE: u16 = 256;
/// The most occluders of one cell.
pub const MAX_OCCLUDERS: usize = 3;
/// The points along each side of an occluder's mask. The outer ones lie on the cell's sides, so neighbours agree there.
pub const MASK_SIDE: usize = 9;
/// What is left of a hidden probe's weight, so that a point which sees no probe blends them all.
const LEAST_VISIBILITY: f32 = 1e-9;

/// A plane through a cell: the two octahedral coordinates of its normal, and its offset from the cell's centre.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct CellPlane(pub [u16; 3]);

impl CellPlane {
    /// A plane that the whole cell lies below.
    pub const NONE: Self = Self([255, 255, 510]);

    /// Returns the plane of the points p with `normal` · p = `offset`. The cell is 1 wide, with its centre at 0.
    pub fn new(normal: Vec3, offset: f32) -> Self {
        let length = normal.abs().element_sum();
        let normal = normal / length;
        let folded = if normal.z < 0.0 { (1.0 - normal.yx().abs()) * normal.xy().signum() } else { normal.xy() };
        let numbers = folded.extend(offset / length / PLANE_REACH).clamp(Vec3::NEG_ONE, Vec3::ONE);
        Self(((numbers + 1.0) * ZERO).round().as_u16vec3().into())
    }

    /// Returns how far a point is above it, times the length of its normal.
    fn height_of(self, from_centre: Vec3) -> f32 {
        let numbers = Vec3::from(self.0.map(f32::from)) / ZERO - 1.0;
        let z = 1.0 - numbers.xy().abs().element_sum();
        let normal = (numbers.xy() + numbers.xy().signum() * z.min(0.0)).extend(z);
        normal.dot(from_centre) - PLANE_REACH * numbers.z
    }
}

/// Returns the number of a point's region, which has bit i set above plane i.
fn region_at(planes: &[CellPlane], from_centre: Vec3) -> usize {
    planes.iter().enumerate().map(|(index, plane)| usize::from(plane.height_of(from_centre) > 0.0) << index).sum()
}

/// Returns where a corner lies in its cell.
pub fn corner_offset(corner: usize) -> UVec3 {
    UVec3::new(corner as u32 & 1, corner as u32 >> 1 & 1, corner as u32 >> 2)
}

/// Returns the corners of a mask with their weights in linear interpolation, which are made to add up to 1.
fn corner_weights(mask: u16, fraction: Vec3, occluders: &[CellOccluder]) -> impl Iterator<Item = (usize, f32)> {
    let visibility = move |corner| {
        occluders.iter().map(|it| it.visibility(fraction - 0.5, corner)).product::<f32>().max(LEAST_VISIBILITY)
    };
    // On a side of the cell, the corners of the opposite side may be the only ones in the mask.
    let fraction = fraction.clamp(Vec3::splat(1e-3), Vec3::splat(1.0 - 1e-3));
    let weight =
        move |corner| visibility(corner) * (1.0 - (corner_offset(corner).as_vec3() - fraction).abs()).element_product();
    let corners = (0..8usize).filter(move |corner| mask >> corner & 1 != 0);
    let total: f32 = corners.clone().map(weight).sum();
    corners.map(move |corner| (corner, weight(corner) / total))
}

/// A cell of the light map that lies at a wall. The light map itself has the darker side's irradiance there.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct LightMapPatch {
    /// The index of the texel at its first corner.
    pub index: u32,
    /// The irradiance at its corners, each on its own side of the wall.
    pub texels: [u32; 4],
    /// Upright planes, with z = 0 in the light map.
    pub planes: [CellPlane; 2],
    /// For each region, a bit for each corner that it blends. With none, it shows the light map itself.
    pub regions: [u16; 4],
    /// A bit for each of the sides at -x, -y, +x and +y beyond which the wall ends. Towards those, its regions merge.
    pub open_sides: u32,
}

impl LightMapPatch {
    /// Returns a bit for each corner that some region blends.
    pub fn used_corners(&self) -> u16 {
        self.regions.iter().fold(0, |all, mask| all | mask)
    }

    /// Returns the irradiance at a place in the cell, where the light map itself has `unpatched`.
    pub fn irradiance(&self, fraction: Vec2, unpatched: Vec3) -> Vec3 {
        let share = |(corner, weight): (usize, f32)| Vec3::from(super::unpack_rgb9e5(self.texels[corner])) * weight;
        let blend = |mask: u16| {
            if mask == 0 { unpatched } else { corner_weights(mask, fraction.extend(0.0), &[]).map(share).sum() }
        };
        let nearness = [1.0 - fraction.x, 1.0 - fraction.y, fraction.x, fraction.y];
        let merged =
            (0..4).filter(|side| self.open_sides >> side & 1 != 0).map(|side| nearness[side]).fold(0.0, f32::max);
        let own = self.regions[region_at(&self.planes, (fraction - 0.5).extend(0.0))];
        blend(own).lerp(blend(self.used_corners()), merged)
    }

    pub(super) fn is_valid(&self) -> bool {
        are_in_range(&self.planes) && self.regions.iter().all(|&mask| mask < 16) && self.open_sides < 16
    }
}

/// A cell of the probe grid that a wall divides or reaches into, or that has a corner inside a solid.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct DividedCell {
    /// The index of the probe at its first corner.
    pub index: u32,
    /// Those that are not needed are [`CellPlane::NONE`].
    pub planes: [CellPlane; 3],
    /// For each region, a bit for each corner that it blends, or else a [substitute](DividedCell::substitute).
    pub regions: [u16; 8],
    /// Zero.
    pub padding: u16,
}

impl DividedCell {
    /// Returns the entry of a region that sees no corner, and takes one probe nearby. That lies -1 to 2 steps from the
    /// cell's first corner along each axis.
    pub fn substitute(offset: IVec3) -> u16 {
        SUBSTITUTE + (offset + 1).dot(IVec3::new(1, 4, 16)) as u16
    }

    /// Returns the probes that light a place in the cell, as offsets from its first corner, with their weights.
    pub fn probes_at<'a>(
        &self,
        fraction: Vec3,
        occluders: &'a [CellOccluder],
    ) -> impl Iterator<Item = (IVec3, f32)> + use<'a> {
        let entry = self.regions[region_at(&self.planes, fraction - 0.5)];
        let (first, mask) = match entry.checked_sub(SUBSTITUTE).map(i32::from) {
            Some(place) => (IVec3::new(place & 3, place >> 2 & 3, place >> 4) - 1, 1),
            None => (IVec3::ZERO, entry),
        };
        corner_weights(mask, fraction, occluders)
            .map(move |(corner, weight)| (first + corner_offset(corner).as_ivec3(), weight))
    }

    pub(super) fn is_valid(&self) -> bool {
        are_in_range(&self.planes) && self.regions.iter().all(|entry| (1..SUBSTITUTE + 64).contains(entry))
    }
}

/// A wall that reaches into a [`DividedCell`] without closing it: a plane, and a mask of where that is open.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct CellOccluder {
    /// That of its cell.
    pub index: u32,
    /// The plane of a face of the wall.
    pub plane: CellPlane,
    /// A bit for each corner above the wall. The plane is too coarse to tell for a probe that nearly touches it.
    pub corners_above: u16,
    /// The axis along which the mask is projected: 0 for x, 1 for y or 2 for z.
    pub axis: u16,
    /// A bit for each point that is open. Bits run along the next axis, and rows along the one after that.
    pub mask: [u16; MASK_SIDE],
}

impl CellOccluder {
    /// Returns how open the mask is where the line from a point to a corner crosses the plane, or 1 if it does not.
    fn visibility(&self, from_centre: Vec3, corner: usize) -> f32 {
        let probe = corner_offset(corner).as_vec3() - 0.5;
        let [height, probe_height] = [from_centre, probe].map(|point| self.plane.height_of(point));
        if (height > 0.0) == (self.corners_above >> corner & 1 != 0) {
            return 1.0;
        }
        let crossing = from_centre.lerp(probe, height.abs() / (height.abs() + probe_height.abs() + 1e-6)) + 0.5;
        let [across, up] = [1, 2].map(|next| crossing[(usize::from(self.axis) + next) % 3] * (MASK_SIDE - 1) as f32);
        let [column, row] = [across, up].map(|place| (place as usize).min(MASK_SIDE - 2));
        let in_row =
            |bits: u16| f32::from(bits >> column & 1).lerp(f32::from(bits >> column >> 1 & 1), across - column as f32);
        let open = in_row(self.mask[row]).lerp(in_row(self.mask[row + 1]), up - row as f32);
        // The wall's edge is taken to be halfway between two points, and light starts there.
        (2.0 * open - 1.0).clamp(0.0, 1.0)
    }

    pub(super) fn is_valid(&self) -> bool {
        are_in_range(&[self.plane])
            && self.corners_above < 256
            && self.axis < 3
            && self.mask.iter().all(|&row| row <= MAX_NUMBER)
    }
}

fn are_in_range(planes: &[CellPlane]) -> bool {
    planes.iter().flat_map(|plane| plane.0).all(|number| number <= MAX_NUMBER)
}

/// Returns the RGB9E5 texel whose channels are three whole numbers of up to 511.
pub fn pack_numbers(numbers: [u16; 3]) -> u32 {
    let [red, green, blue] = numbers.map(u32::from);
    red | green << 9 | blue << 18 | 24 << 27
}
