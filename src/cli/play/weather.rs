//! The controls for the hour and the weather of a scene that has a sky.

use egui::{Button, Slider, SliderClamping, Ui};
use vizir::{
    Engine, Reply, Result,
    command::{EnvironmentReply, Reset, SetEnvironment},
};
use vizir_formats::scene::outdoors::{format_time, parse_time};

const SECONDS_PER_HOUR: f64 = 3600.0;

/// The sun takes this many seconds for a degree of longitude.
const SECONDS_PER_DEGREE: f64 = 240.0;

/// The last minute of a day, in hours. One more would be the next day's first.
const LAST_HOUR: f64 = 24.0 - 1.0 / 60.0;

pub struct Weather {
    /// `None` for a scene with no sky.
    settings: Option<Box<EnvironmentReply>>,
    /// All that the user has set, for a reloaded scene.
    changes: SetEnvironment,
}

impl Default for Weather {
    fn default() -> Self {
        Self { settings: None, changes: SetEnvironment::new() }
    }
}

fn spell_hour(hour: f64) -> String {
    let minutes = (hour * 60.0).round() as u32;
    format!("{:02}:{:02}", minutes / 60 % 24, minutes % 60)
}

fn parse_hour(text: &str) -> Option<f64> {
    let (hours, minutes) = text.split_once(':').unwrap_or((text, "0"));
    Some(hours.trim().parse::<f64>().ok()? + minutes.trim().parse::<f64>().ok()? / 60.0)
}

/// Shows a slider below its label, and returns whether the user has moved it.
fn control(ui: &mut Ui, label: &str, slider: Slider) -> bool {
    ui.label(label);
    // A scene may state more than a slider reaches, which must stay until that is moved.
    ui.add(slider.clamping(SliderClamping::Edits)).changed()
}

impl Weather {
    pub fn has_sky(&self) -> bool {
        self.settings.is_some()
    }

    /// Gives an engine all the user's changes, and reads its settings.
    pub fn apply(&mut self, engine: &mut Engine) {
        // The sliders keep to the command's ranges, so it fails only for want of a sky.
        let reply = engine.run(&self.changes.clone().into());
        self.settings = if let Ok(Reply::Environment(settings)) = reply { Some(settings) } else { None };
    }

    /// `scene_time` is that of the picture. The engine's own clock stays at 0, since the window has its own player.
    pub fn show(&mut self, ui: &mut Ui, engine: &mut Engine, scene_time: f64) -> Result<()> {
        let Some(settings) = self.settings.as_deref() else { return Ok(()) };
        let EnvironmentReply { mut clouds, mut visibility, mut rain, mut snow, longitude, time_rate, .. } = *settings;
        let start = parse_time(&settings.time)?;
        let solar_time = start + scene_time * time_rate + longitude * SECONDS_PER_DEGREE;
        let shown_hour = (solar_time / SECONDS_PER_HOUR).rem_euclid(24.0);
        let mut hour = shown_hour;
        let mut changes = self.changes.clone();

        ui.spacing_mut().slider_width = (ui.available_width() - 85.0).max(40.0);
        let hours = Slider::new(&mut hour, 0.0..=LAST_HOUR).max_decimals(3).smart_aim(false);
        if control(ui, "hour, by the sun", hours.custom_formatter(|hour, _| spell_hour(hour)).custom_parser(parse_hour))
        {
            changes.time = Some(format_time(start + (hour - shown_hour) * SECONDS_PER_HOUR));
        }
        if control(ui, "cloud", Slider::new(&mut clouds, 0.0..=1.0).fixed_decimals(2)) {
            changes.clouds = Some(clouds);
        }
        let metres = Slider::new(&mut visibility, 10.0..=100_000.0).logarithmic(true).fixed_decimals(0).suffix(" m");
        if control(ui, "visibility", metres) {
            changes.visibility = Some(visibility);
        }
        if control(ui, "rain", Slider::new(&mut rain, 0.0..=1.0).fixed_decimals(2)) {
            changes.rain = Some(rain);
        }
        if control(ui, "snow", Slider::new(&mut snow, 0.0..=1.0).fixed_decimals(2)) {
            changes.snow = Some(snow);
        }
        ui.add_space(4.0);
        if ui.add_enabled(changes != SetEnvironment::new(), Button::new("as in the file")).clicked() {
            engine.run(&Reset::new().into())?;
            changes = SetEnvironment::new();
        }
        if changes != self.changes {
            self.changes = changes;
            self.apply(engine);
        }
        Ok(())
    }
}
