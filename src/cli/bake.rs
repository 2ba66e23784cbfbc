//! `vizir bake`: light maps for a scene.

use crate::cli::{
    console::{self, Console, interrupt},
    options::SceneArgs,
};
use indicatif::{ProgressBar, ProgressStyle};
use vizir::{BakeOptions, Baked, Error, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Baking")]
pub struct Args {
    /// The width of a texel of the light map [default: 0.05, or more in a large scene]
    #[arg(long, value_name = "METRES")]
    texel: Option<f64>,
    /// Rays for each texel; more take longer and leave less noise
    #[arg(long, value_name = "N", default_value_t = BakeOptions::default().rays)]
    rays: u32,
    /// Leave out a node that the simulator moves or a light that it switches, with all below it (repeatable)
    #[arg(long, value_name = "NODE")]
    moving: Vec<String>,
    /// What becomes of lamps and suns [default: live in a scene that is shaded physically, else baked]
    #[arg(long, value_enum)]
    lamps: Option<Lamps>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Lamps {
    /// They keep their highlights, and get shadow maps; only their bounces are baked
    Live,
    /// They cost nothing in a frame, and give no highlights
    Baked,
}

/// Shows the share that is done: as a bar on a terminal, and else as a line for each tenth.
fn progress() -> impl FnMut(f64) {
    let style = ProgressStyle::with_template("baking {wide_bar} {percent}%, {eta} left");
    let bar = ProgressBar::new(1000).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let mut printed_tenths = 0;
    move |share| {
        let thousandths = (share * 1000.0).round() as u64;
        bar.set_position(thousandths);
        if bar.is_hidden() && std::mem::replace(&mut printed_tenths, thousandths / 100) < thousandths / 100 {
            console::note(format_args!("baking: {}%", thousandths / 10));
        }
    }
}

pub fn run(scene: &SceneArgs, args: &Args, console: Console) -> Result<()> {
    let options = BakeOptions {
        texel: args.texel,
        rays: args.rays,
        moving: args.moving.clone(),
        live_lamps: args.lamps.map(|lamps| lamps == Lamps::Live),
    };
    interrupt::watch()?;
    let mut show = progress();
    let baked = scene.source().bake(&options, move |share| {
        show(share);
        !interrupt::is_requested()
    })?;
    let Baked { file, meshes, texels, texel, resumed, warnings, .. } =
        baked.ok_or_else(|| Error::new("the bake was interrupted; the same command goes on where it stopped"))?;
    console.warn(&warnings);
    if resumed > 0.0 {
        console::note(format_args!("{:.0}% was taken over from an interrupted bake", 100.0 * resumed));
    }
    console::print([format!(
        "{}: {meshes} meshes, {texels} texels of {} m",
        file.display(),
        (texel * 1e4).round() / 1e4
    )])
}
