//! The sky of an `<Environment>` that has a time. All of it follows from [`weather::SkyState`] and the clocks.

pub mod atmosphere;
pub mod cloud_map;
pub mod ephemeris;
pub mod interiors;
pub mod lighting;
mod prefilter;
pub mod relighting;
pub mod shading;
pub mod table;
pub mod weather;

use ephemeris::{Ephemeris, Observer};
use glam::{DAffine3, DVec3};
use interiors::Interiors;
use lighting::SkyLighting;
use std::sync::{Arc, OnceLock};
use weather::{Clocks, Conditions, SkyState, WindHistory};

/// The sun's elevation in degrees at which lamps come on, under a clear sky and under a closed cover.
const DUSK: [f64; 2] = [0.0, 4.0];

/// All that a sky's light depends on.
#[derive(Clone, Copy, PartialEq)]
struct LightingInputs {
    observer: Observer,
    /// The radians by which the site is turned about +Y.
    yaw: f64,
    conditions: Conditions,
    /// See [`Sky::adapt_to`].
    daylight_factor: f32,
}

/// What stays the same from one frame to the next.
struct Cached {
    inputs: LightingInputs,
    ephemeris: Ephemeris,
    /// Only a picture needs it.
    lighting: OnceLock<Arc<SkyLighting>>,
}

/// A sky at one moment.
#[derive(Clone)]
pub struct Sky {
    pub conditions: Conditions,
    /// The seconds that drive rain, waves and the like: [`Clocks::scene`].
    pub time: f64,
    /// The metres that the air has moved. It has no step when the wind changes.
    pub drift: DVec3,
    /// The world's Y of the ground, on which the fog lies.
    pub ground_height: f64,
    /// Where its haze and wind do not reach.
    pub interiors: Interiors,
    wind_history: WindHistory,
    /// See [`Clocks::running`].
    running: f64,
    cached: Arc<Cached>,
}

impl Sky {
    /// `previous` spares work if its light is the same.
    pub fn new(
        state: &SkyState,
        clocks: Clocks,
        world_from_node: &DAffine3,
        interiors: Interiors,
        previous: Option<&Self>,
    ) -> Self {
        let conditions = state.conditions(clocks);
        let mut observer = state.observer(clocks);
        // The sun moves in steps of a second, or 0.004°. Between those, the tables and the shadow maps stay valid.
        observer.time = observer.time.round();
        let south = world_from_node.matrix3.z_axis;
        let of_light = Conditions { wind: DVec3::ZERO, wetness: 0.0, fog_top: 0.0, ..conditions };
        let daylight_factor = previous.map_or(1.0, |sky| sky.cached.inputs.daylight_factor);
        let inputs = LightingInputs { observer, yaw: south.x.atan2(south.z), conditions: of_light, daylight_factor };
        let cached =
            previous.map(|sky| sky.cached.clone()).filter(|cached| cached.inputs == inputs).unwrap_or_else(|| {
                let ephemeris = Ephemeris::new(observer).turned(inputs.yaw);
                Arc::new(Cached { inputs, ephemeris, lighting: OnceLock::new() })
            });
        let ground_height = world_from_node.translation.y;
        Self {
            conditions,
            time: clocks.scene,
            drift: state.drift(clocks),
            ground_height,
            interiors,
            wind_history: state.wind_history.clone(),
            running: clocks.running,
            cached,
        }
    }

    /// Exposes its light for an eye that gets only a share of it, as one in a hall does. Each picture must say so anew.
    pub fn adapt_to(&mut self, daylight_factor: f32) {
        let inputs = LightingInputs { daylight_factor, ..self.cached.inputs };
        if inputs != self.cached.inputs {
            self.cached = Arc::new(Cached { inputs, ephemeris: *self.ephemeris(), lighting: OnceLock::new() });
        }
    }

    /// Returns the metres that the air has moved in the last so many seconds.
    pub fn drift_over(&self, seconds: f64) -> DVec3 {
        let [now, then] = [self.running, self.running - seconds].map(|time| self.wind_history.travel(time));
        now.zip(then).map_or(self.conditions.wind * seconds, |(now, then)| now - then)
    }

    /// Returns the places of the sun, the moon and the stars, along the world's axes.
    pub fn ephemeris(&self) -> &Ephemeris {
        &self.cached.ephemeris
    }

    /// The pointer stays the same for as long as the light does.
    pub fn lighting(&self) -> &Arc<SkyLighting> {
        self.cached.lighting.get_or_init(|| {
            SkyLighting::new(self.ephemeris(), &self.conditions, self.cached.inputs.daylight_factor).into()
        })
    }

    /// Returns whether it is between dusk and dawn, when lamps are on.
    pub fn is_dark(&self) -> bool {
        ephemeris::elevation(self.ephemeris().sun) < DUSK[0] + (DUSK[1] - DUSK[0]) * self.conditions.clouds
    }
}
