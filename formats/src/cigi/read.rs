//! Parses a host's datagram. Offsets are in bytes from the start of a packet, as in the CIGI 3.3 ICD.

use super::collision::{CollisionDefinition, CollisionShape};
use super::packet::{
    AnimationState, Axes, Coordinates, EntityControl, EntityState, GroundClamp, HeightKind, IgControl, LineOfSightEnd,
    MissionFunction, MissionRequest, Object, Packet, Point, PositionRequest, ViewDefinition,
};

/// The greatest magnitude of any number: a million kilometres.
const MAX_NUMBER: f64 = 1e9;

/// A host's message.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostMessage {
    /// Whether the host sent it big-endian.
    pub is_big_endian: bool,
    /// The IG Control packet, which comes first.
    pub control: IgControl,
    /// The other packets that could be read, in their order.
    pub packets: Vec<Packet>,
    /// The number of packets that were skipped for an unsupported opcode.
    pub unknown: u64,
    /// The number of packets that were truncated, or had an invalid value.
    pub damaged: u64,
}

impl HostMessage {
    /// Parses a datagram. Returns `None` unless it starts with an IG Control packet of CIGI 3.
    pub fn read(datagram: &[u8]) -> Option<Self> {
        let [1, size @ 16..=255, 3, database, flags, _, magic @ (0 | 0x80), other, ..] = *datagram else { return None };
        let (bytes, mut rest) = datagram.split_at_checked(size.into()).filter(|_| magic ^ other == 0x80)?;
        let first = PacketReader { bytes, is_big_endian: magic == 0x80 };
        let control = IgControl {
            minor: flags >> 4,
            database: database as i8,
            mode: flags & 3,
            smooth: flags & 8 != 0,
            frame: first.u32(8)?,
            ticks: first.u32(12).filter(|_| flags & 4 != 0),
            ig_frame: first.u32(16).unwrap_or(0),
        };
        let mut message = Self { is_big_endian: first.is_big_endian, control, ..Self::default() };
        while !rest.is_empty() {
            let size = rest.get(1).filter(|&&size| size >= 2);
            let Some((bytes, after)) = size.and_then(|&size| rest.split_at_checked(size.into())) else {
                message.damaged += 1;
                break;
            };
            message.add(&PacketReader { bytes, ..first });
            rest = after;
        }
        Some(message)
    }

    fn add(&mut self, fields: &PacketReader) {
        let one = |packet: Option<Packet>| packet.map(|packet| [Some(packet), None]);
        let packets = match fields.bytes[0] {
            2 => one(fields.entity()),
            3 => one(fields.conformal()),
            4 => one(fields.component(6)),
            5 => one(fields.component(2)),
            6 => one(fields.part()),
            7 => fields.short_part(0).zip(fields.short_part(1)).map(Into::into),
            8 => one(fields.rate(&self.control)),
            9 => fields.celestial_sphere().map(|parts| parts.map(|part| part.map(Packet::Environment))),
            10 => fields.atmosphere(),
            12 if !fields.is_other_weather() => one(fields.weather().map(Packet::Environment)),
            15 if !fields.is_other_surface() => one(fields.surface().map(Packet::Environment)),
            16 => one(fields.view()),
            21 => one(fields.view_definition()),
            22 => one(fields.collision_segment()),
            23 => one(fields.collision_volume()),
            24 => one(fields.height()),
            25 => one(fields.segment()),
            26 => one(fields.vector()),
            27 => one(fields.position()),
            28 => one(fields.conditions_request().map(Packet::Conditions)),
            _ => return self.unknown += 1,
        };
        self.damaged += u64::from(packets.is_none());
        self.packets.extend(packets.into_iter().flatten().flatten());
    }
}

/// Reads the fields of one packet. Each method returns `None` for a field that is invalid or lies past the end.
pub(super) struct PacketReader<'a> {
    bytes: &'a [u8],
    is_big_endian: bool,
}

impl PacketReader<'_> {
    fn big_endian_bytes<const N: usize>(&self, at: usize) -> Option<[u8; N]> {
        let mut bytes = *self.bytes.get(at..)?.first_chunk()?;
        if !self.is_big_endian {
            bytes.reverse();
        }
        Some(bytes)
    }

    pub(super) fn byte(&self, at: usize) -> Option<u8> {
        self.bytes.get(at).copied()
    }

    pub(super) fn bits(&self, at: usize, first: u8, count: u8) -> Option<usize> {
        self.byte(at).map(|byte| usize::from(byte >> first) & ((1 << count) - 1))
    }

    pub(super) fn bit(&self, at: usize, bit: u8) -> Option<bool> {
        self.bits(at, bit, 1).map(|bit| bit == 1)
    }

    pub(super) fn u16(&self, at: usize) -> Option<u16> {
        self.big_endian_bytes(at).map(u16::from_be_bytes)
    }

    pub(super) fn u32(&self, at: usize) -> Option<u32> {
        self.big_endian_bytes(at).map(u32::from_be_bytes)
    }

    pub(super) fn f32(&self, at: usize) -> Option<f64> {
        self.big_endian_bytes(at).map(|bytes| f64::from(f32::from_be_bytes(bytes))).filter(|it| it.abs() <= MAX_NUMBER)
    }

    pub(super) fn f32s<const N: usize>(&self, at: usize) -> Option<[f64; N]> {
        (0..N).map(|index| self.f32(at + 4 * index)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    pub(super) fn f64(&self, at: usize) -> Option<f64> {
        self.big_endian_bytes(at).map(f64::from_be_bytes).filter(|it| it.abs() <= MAX_NUMBER)
    }

    /// Reads a latitude, and the longitude after it.
    pub(super) fn lat_lon(&self, at: usize) -> Option<[f64; 2]> {
        Some([self.f64(at).filter(|it| it.abs() <= 90.0)?, self.f64(at + 8).filter(|it| it.abs() <= 360.0)?])
    }

    /// Reads the six floats at byte 8. Byte 5 has an enable bit for each, from bit `first`; a disabled value is not
    /// checked.
    fn masked_values(&self, first: u8) -> Option<Axes> {
        let mut values = [None; 6];
        for (index, value) in (0..).zip(&mut values) {
            if self.bit(5, first + index)? {
                *value = Some(self.f32(8 + 4 * usize::from(index))?);
            }
        }
        self.u32(28).and(Some(values))
    }

    /// Reads a geodetic point or, if `is_relative`, an offset from the entity whose id is at byte `entity`.
    fn point(&self, at: usize, is_relative: bool, entity: usize) -> Option<Point> {
        let numbers = [self.f64(at)?, self.f64(at + 8)?, self.f64(at + 16)?];
        match is_relative {
            true => Some(Point::Entity(self.u16(entity)?, numbers)),
            false => self.lat_lon(at).and(Some(Point::Geodetic(numbers))),
        }
    }

    fn entity(&self) -> Option<Packet> {
        Some(Packet::Entity(EntityControl {
            id: self.u16(2)?,
            kind: self.u16(8)?,
            entity_state: *[EntityState::Inactive, EntityState::Active, EntityState::Destroyed]
                .get(self.bits(4, 0, 2)?)?,
            point: self.point(24, self.bit(4, 2)?, 10)?,
            attitude: self.f32s(12)?,
            detects_collisions: self.bit(4, 3)?,
            clamp: *[GroundClamp::Free, GroundClamp::Upright, GroundClamp::Conformal].get(self.bits(4, 5, 2)?)?,
            alpha: self.byte(6)?,
            inherits_alpha: self.bit(4, 4)?,
            animation: [AnimationState::Stop, AnimationState::Pause, AnimationState::Play, AnimationState::Continue]
                [self.bits(5, 2, 2)?],
            is_backward: self.bit(5, 0)?,
            is_looped: self.bit(5, 1)?,
            smooth: self.bit(5, 4)?,
        }))
    }

    fn conformal(&self) -> Option<Packet> {
        let [latitude, longitude] = self.lat_lon(8)?;
        Some(Packet::Conformal { entity: self.u16(2)?, yaw: self.f32(4)?, latitude, longitude })
    }

    fn component(&self, count: usize) -> Option<Packet> {
        let mut words = [0; 6];
        for (index, word) in words.iter_mut().enumerate().take(count) {
            *word = self.u32(8 + 4 * index)?;
        }
        let id = self.u16(2)?;
        let instance = self.u16(4)?;
        let class = self.byte(6)? & 63;
        let state = self.byte(7)?;
        Some(Packet::Component { class, instance, id, state, words })
    }

    fn part(&self) -> Option<Packet> {
        Some(Packet::Part {
            entity: self.u16(2)?,
            part: self.byte(4)?,
            is_shown: self.bit(5, 0)?,
            axes: self.masked_values(1)?,
        })
    }

    /// Reads one of the two slots of Short Articulated Part Control. Returns `Some(None)` for an unused slot.
    fn short_part(&self, slot: u8) -> Option<Option<Packet>> {
        // In this packet yaw comes before roll.
        let axis = *[None, Some(0), Some(1), Some(2), Some(5), Some(4), Some(3)].get(self.bits(6, 3 * slot, 3)?)?;
        let Some(axis) = axis else { return Some(None) };
        let mut axes = [None; 6];
        axes[axis] = Some(self.f32(8 + 4 * usize::from(slot))?);
        let entity = self.u16(2)?;
        let part = self.byte(4 + usize::from(slot))?;
        let is_shown = self.bit(6, 6 + slot)?;
        Some(Some(Packet::Part { entity, part, is_shown, axes }))
    }

    fn rate(&self, control: &IgControl) -> Option<Packet> {
        let part = self.bit(5, 0)?.then_some(self.byte(4)?);
        let is_local = part.is_none() && (control.is_before_3_2() || self.bit(5, 1)?);
        Some(Packet::Rate { entity: self.u16(2)?, part, is_local, rates: self.f32s(8)? })
    }

    /// The fog needs no field but the visibility to be valid.
    fn atmosphere(&self) -> Option<[Option<Packet>; 2]> {
        let visibility = self.f32(8).filter(|it| *it >= 0.0)?;
        Some([Some(Packet::Atmosphere { visibility }), self.air().map(Packet::Environment)])
    }

    fn view(&self) -> Option<Packet> {
        Some(Packet::View {
            view: self.u16(2)?,
            group: self.byte(4)?,
            entity: self.u16(6)?,
            axes: self.masked_values(0)?,
        })
    }

    fn view_definition(&self) -> Option<Packet> {
        Some(Packet::ViewDefinition(ViewDefinition {
            view: self.u16(2)?,
            group: self.byte(4)?,
            frustum: self.masked_values(0)?,
            mirror: [self.bit(5, 6)?, self.bit(5, 7)?],
            is_orthographic: self.bit(6, 3)?,
        }))
    }

    fn collision(&self, shape: CollisionShape) -> Option<Packet> {
        let (entity, id, is_enabled) = (self.u16(2)?, self.byte(4)?, self.bit(5, 0)?);
        Some(Packet::Collision(CollisionDefinition { entity, id, is_enabled, shape }))
    }

    fn collision_segment(&self) -> Option<Packet> {
        self.collision(CollisionShape::Segment([self.f32s(8)?, self.f32s(20)?]))
    }

    fn collision_volume(&self) -> Option<Packet> {
        let length = |at: usize| self.f32(at).filter(|length| *length >= 0.0);
        let centre = self.f32s(8)?;
        self.collision(match self.bit(5, 1)? {
            false => CollisionShape::Sphere { centre, radius: length(20)? },
            true => CollisionShape::Cuboid {
                centre,
                size: [length(28)?, length(24)?, length(20)?],
                attitude: self.f32s(32)?,
            },
        })
    }

    fn request(&self, period: usize, point: Point, function: MissionFunction) -> Option<Packet> {
        Some(Packet::Request(MissionRequest { id: self.u16(2)?, period: self.byte(period)?, point, function }))
    }

    fn height(&self) -> Option<Packet> {
        let height =
            *[HeightKind::AboveTerrain, HeightKind::OfTerrain, HeightKind::Extended].get(self.bits(4, 0, 2)?)?;
        self.request(5, self.point(8, self.bit(4, 2)?, 6)?, MissionFunction::Height(height))
    }

    fn position(&self) -> Option<Packet> {
        let id = self.u16(2)?;
        let objects = [
            Object::Entity(id),
            Object::Part(id, self.byte(4)?),
            Object::View(id),
            Object::Group(id),
            Object::Tracker(id),
        ];
        let systems = [Coordinates::Geodetic, Coordinates::Parent, Coordinates::Submodel];
        Some(Packet::Position(PositionRequest {
            object: *objects.get(self.bits(5, 1, 3)?)?,
            coordinates: *systems.get(self.bits(5, 4, 2)?)?,
            is_continuous: self.bit(5, 0)?,
        }))
    }

    fn line_of_sight(&self, end: LineOfSightEnd, relative_bit: u8) -> Option<MissionFunction> {
        let threshold = self.byte(5)?;
        let is_extended = self.bit(4, 0)?;
        let is_relative = self.bit(4, relative_bit)?;
        Some(MissionFunction::LineOfSight { end, threshold, is_extended, is_relative })
    }

    fn segment(&self) -> Option<Packet> {
        let end = self.point(32, self.bit(4, 2)?, if self.bit(4, 4)? { 62 } else { 6 })?;
        self.request(60, self.point(8, self.bit(4, 1)?, 6)?, self.line_of_sight(LineOfSightEnd::Point(end), 3)?)
    }

    fn vector(&self) -> Option<Packet> {
        let end = LineOfSightEnd::Vector { direction: self.f32s(8)?, ranges: self.f32s(16)? };
        self.request(52, self.point(24, self.bit(4, 1)?, 6)?, self.line_of_sight(end, 2)?)
    }
}
