//! Writes an image generator's datagram.

use super::{
    collision::{CollisionDetail, CollisionNotification},
    environment::Air,
    packet::{Coordinates, Object},
};

/// The most bytes of a message's text. With its NUL and the packet's header that makes 104.
const MAX_TEXT: usize = 99;

/// Start of Frame, which opens each message.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StartOfFrame {
    /// The database number: negated while it loads, and -128 if it failed to load.
    pub database: i8,
    /// The IG mode, as in IG Control.
    pub mode: u8,
    /// The image generator's frame number.
    pub frame: u32,
    /// The timestamp, in tens of microseconds.
    pub ticks: u32,
    /// The last frame number that the host sent.
    pub host_frame: u32,
    /// Whether the message is laid out for 3.0 and 3.1, which have no place for the host's frame number.
    pub is_before_3_2: bool,
}

/// The result of a line of sight request.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LineOfSightResult {
    /// Whether the result is valid.
    pub is_valid: bool,
    /// Whether a segment reached its end without a hit.
    pub is_clear: bool,
    /// The entity that it hit.
    pub entity: Option<u16>,
    /// The distance to the end point.
    pub range: f64,
    /// The end point: geodetic, or along the entity's axes.
    pub point: [f64; 3],
    /// Whether `point` is along the entity's axes.
    pub is_relative: bool,
    /// The surface's red, green, blue and alpha.
    pub color: [u8; 4],
    /// The azimuth and elevation of its normal.
    pub normal: [f64; 2],
}

/// Position Response.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PositionResponse {
    /// The object whose position this is.
    pub object: Object,
    /// The coordinate system.
    pub coordinates: Coordinates,
    /// Latitude, longitude and altitude, or an offset.
    pub point: [f64; 3],
    /// Roll, pitch and yaw.
    pub attitude: [f64; 3],
}

/// Any packet after Start of Frame. The first field is the id of the request, the entity or the message.
#[derive(Clone, Debug, PartialEq)]
pub enum Response {
    /// HAT/HOT Response for a height above terrain, if there is ground.
    AboveTerrain(u16, Option<f64>),
    /// HAT/HOT Response for a height of terrain, if there is ground.
    OfTerrain(u16, Option<f64>),
    /// HAT/HOT Extended Response: both heights, then the azimuth and elevation of the ground's normal.
    ExtendedHeight(u16, Option<[f64; 4]>),
    /// Line of Sight Response.
    LineOfSight(u16, LineOfSightResult),
    /// Line of Sight Extended Response.
    ExtendedLineOfSight(u16, LineOfSightResult),
    /// Position Response.
    Position(PositionResponse),
    /// Collision Detection Segment Notification or Volume Notification.
    Collision(CollisionNotification),
    /// Weather Conditions Response.
    Weather(u8, Air),
    /// Terrestrial Surface Conditions Response, with one surface condition.
    Surface(u8, u32),
    /// Animation Stop Notification.
    AnimationStop(u16),
    /// Image Generator Message. A long text is cut.
    Text(u16, String),
}

/// A message to a host.
#[derive(Clone, Debug)]
pub struct IgMessage {
    /// The datagram so far.
    pub bytes: Vec<u8>,
    is_big_endian: bool,
    is_before_3_2: bool,
    /// The offset of the last packet.
    packet_start: usize,
}

impl IgMessage {
    /// Starts a message with its Start of Frame packet.
    pub fn new(start: &StartOfFrame, is_big_endian: bool) -> Self {
        let is_before_3_2 = start.is_before_3_2;
        let mut message = Self { bytes: Vec::new(), is_big_endian, is_before_3_2, packet_start: 0 };
        let (size, minor) = if is_before_3_2 { (16, 0) } else { (24, 3) };
        // Bit 2 says that the time is valid.
        message.open(101, size).put(2, [3]).put(3, [start.database as u8]).put(5, [minor << 4 | 4 | start.mode & 3]);
        message.put(6, 0x8000u16.to_be_bytes()).put(8, start.frame.to_be_bytes()).put(12, start.ticks.to_be_bytes());
        if !is_before_3_2 {
            message.put(16, start.host_frame.to_be_bytes());
        }
        message
    }

    fn open(&mut self, opcode: u8, size: usize) -> &mut Self {
        self.packet_start = self.bytes.len();
        self.bytes.resize(self.packet_start + size, 0);
        self.put(0, [opcode]).put(1, [size as u8])
    }

    fn open_with_id(&mut self, opcode: u8, size: usize, id: u16) -> &mut Self {
        self.open(opcode, size).put(2, id.to_be_bytes())
    }

    /// Sets a field of the last packet, which is given in big-endian order.
    fn put<const N: usize>(&mut self, at: usize, mut bytes: [u8; N]) -> &mut Self {
        if !self.is_big_endian {
            bytes.reverse();
        }
        self.bytes[self.packet_start + at..][..N].copy_from_slice(&bytes);
        self
    }

    fn put_f64s(&mut self, at: usize, numbers: &[f64]) -> &mut Self {
        (at..).step_by(8).zip(numbers).fold(self, |message, (at, number)| message.put(at, number.to_be_bytes()))
    }

    fn put_f32s(&mut self, at: usize, numbers: &[f64]) -> &mut Self {
        let fields = (at..).step_by(4).zip(numbers);
        fields.fold(self, |message, (at, &number)| message.put(at, (number as f32).to_be_bytes()))
    }

    /// Appends a packet. `host_frame` is the frame number of the host's message that it answers.
    pub fn add(&mut self, response: &Response, host_frame: u32) {
        let frame_bits = if self.is_before_3_2 { 0 } else { (host_frame << 4) as u8 };
        let flags = |bits: &[bool]| [(0..).zip(bits).fold(frame_bits, |all, (at, &bit)| all | u8::from(bit) << at)];
        match *response {
            Response::AboveTerrain(id, height) | Response::OfTerrain(id, height) => {
                let flags = flags(&[height.is_some(), matches!(response, Response::OfTerrain(..))]);
                self.open_with_id(102, 16, id).put(4, flags).put_f64s(8, height.as_slice());
            }
            Response::ExtendedHeight(id, ground) => {
                let [height_above, height_of_terrain, normal @ ..] = ground.unwrap_or_default();
                self.open_with_id(103, 40, id)
                    .put(4, flags(&[ground.is_some()]))
                    .put_f64s(8, &[height_above, height_of_terrain])
                    .put_f32s(28, &normal);
            }
            Response::LineOfSight(id, result @ LineOfSightResult { is_valid, entity, is_clear, .. }) => {
                self.open_with_id(104, 16, id).put(4, flags(&[is_valid, entity.is_some(), is_clear])).result(&result);
            }
            Response::ExtendedLineOfSight(id, result @ LineOfSightResult { is_valid, entity, is_clear, .. }) => {
                let says_relative = self.is_before_3_2 && result.is_relative;
                let flags = flags(&[is_valid, entity.is_some(), is_valid && !is_clear, is_clear, says_relative]);
                self.open_with_id(105, 56, id).put(4, flags).result(&result).put_f64s(16, &result.point);
                self.put_f32s(48, &result.normal).put_bytes(40, &result.color);
            }
            Response::Position(PositionResponse { object, coordinates, point, attitude }) => {
                let (class, id, part) = match object {
                    Object::Entity(id) => (0, id, 0),
                    Object::Part(id, part) => (1, id, part),
                    Object::View(id) => (2, id, 0),
                    Object::Group(id) => (3, id, 0),
                    Object::Tracker(id) => (4, id, 0),
                };
                self.open_with_id(108, 48, id).put(4, [part]).put(5, [class | (coordinates as u8) << 3]);
                self.put_f64s(8, &point).put_f32s(32, &attitude);
            }
            Response::Collision(CollisionNotification { entity, id, contacted_entity, detail }) => {
                match detail {
                    CollisionDetail::Segment { distance } => {
                        self.open_with_id(113, 16, entity).put_f32s(12, &[distance])
                    }
                    CollisionDetail::Volume { contacted_volume } => {
                        self.open_with_id(114, 16, entity).put(8, [contacted_volume])
                    }
                };
                self.put(4, [id]).put(5, [contacted_entity.is_some().into()]);
                self.put(6, contacted_entity.unwrap_or(0).to_be_bytes());
            }
            Response::Weather(id, air) => {
                self.open(109, 32).put(2, [id]).put(3, [air.humidity]).put_f32s(4, &[air.temperature, air.visibility]);
                self.put_f32s(12, &[air.horizontal_wind, air.vertical_wind, air.wind_direction, air.pressure]);
            }
            Response::Surface(id, condition) => {
                self.open(112, 8).put(2, [id]).put(4, condition.to_be_bytes());
            }
            Response::AnimationStop(id) => {
                self.open_with_id(115, 8, id);
            }
            Response::Text(id, ref text) => {
                let text = &text[..text.floor_char_boundary(MAX_TEXT)];
                self.open_with_id(117, (text.len() + 5).next_multiple_of(8), id).put_bytes(4, text.as_bytes());
            }
        }
    }

    fn result(&mut self, result: &LineOfSightResult) -> &mut Self {
        self.put(5, [1]).put(6, result.entity.unwrap_or(0).to_be_bytes()).put_f64s(8, &[result.range])
    }

    fn put_bytes(&mut self, at: usize, bytes: &[u8]) {
        self.bytes[self.packet_start + at..][..bytes.len()].copy_from_slice(bytes);
    }
}
