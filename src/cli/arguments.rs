//! The command line: its subcommands and their options.

use crate::cli::{
    bake, doctor, film, land, logging,
    options::{DrawingArgs, ImportArgs, RateArg, RepeatArg, ReplayArg, SceneArgs, SegmentArgs, new_path, positive},
    schema, serve,
};
use clap::{Parser, Subcommand};
use std::path::PathBuf;
use tracing_subscriber::filter::Targets;

const EXAMPLES: &str = "\
Examples:
  vizir demo                                    play the crane hall
  vizir play plant.fbx                          show a 3ds Max export in a window
  vizir import plant.fbx -o plant               write scene, camera, material and geometry files
  vizir render plant --camera Camera02 --from 60 --to 0 --fps 25 -o back.mp4
  vizir render plant --frame 30 -o still.png
  vizir render pump.obj --up Z --fit -o pump.png
  vizir poses plant --camera Camera01 --json    print the camera's path
  vizir serve plant --record lesson.jsonl       take a simulator's commands on port 7400
  vizir play plant --replay lesson.jsonl        show the exercise again
  vizir serve display.toml                      run the display that a settings file describes
  vizir doctor display.toml                     check that this machine can run it";

#[derive(Parser)]
#[command(version, about = "Imports FBX, glTF, Collada and OBJ models, plays their cameras and draws them", after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: CliCommand,
    /// List every place that a warning concerns, not just the first
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// What to log: a level such as debug, or levels by module such as vizir=debug,wgpu=warn [default: $VIZIR_LOG, else off, or info with --log-folder]
    #[arg(long, global = true, value_name = "FILTER", value_parser = logging::parse_filter)]
    pub log: Option<Targets>,
}

#[derive(Subcommand)]
pub enum CliCommand {
    /// Import and play a built-in scene; with no display, or with -o, render it
    Demo {
        /// The scene
        #[arg(default_value = "crane-hall", value_parser = ["crane-hall", "flight", "quarry", "rooms", "site"])]
        name: String,
        /// A .png file, a video file, or a folder for numbered PNGs
        #[arg(short, long, value_name = "OUT", value_parser = new_path())]
        output: Option<PathBuf>,
        /// Only write the scene's model file, textures and imported files into this folder
        #[arg(long, value_name = "DIR", value_parser = new_path(), conflicts_with = "output")]
        export: Option<PathBuf>,
        #[command(flatten)]
        segment: SegmentArgs,
        #[command(flatten)]
        rate: RateArg,
        #[command(flatten)]
        drawing: DrawingArgs,
    },
    /// Convert a model file into a folder of scene, camera, material and geometry files
    Import {
        /// An FBX (.fbx), glTF (.gltf, .glb), Collada (.dae, .zae) or OBJ (.obj) file
        file: PathBuf,
        /// The folder to write
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
        /// The rate at which motion is sampled [default: that of baked keys, else 30]
        #[arg(long, value_name = "F", value_parser = positive)]
        fps: Option<f64>,
        /// Fail on any warning
        #[arg(long)]
        strict: bool,
        /// Write the images as block-compressed KTX2, which takes a quarter of the memory and loses a little
        #[arg(long)]
        compress: bool,
        #[command(flatten)]
        model: ImportArgs,
    },
    /// Print a scene's size, cameras and materials
    Info {
        #[command(flatten)]
        scene: SceneArgs,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the camera's pose for each picture of a segment; needs no GPU
    Poses {
        #[command(flatten)]
        scene: SceneArgs,
        #[command(flatten)]
        segment: SegmentArgs,
        #[command(flatten)]
        rate: RateArg,
        /// Print a JSON object on each line
        #[arg(long)]
        json: bool,
    },
    /// Film a segment; needs no display
    Render {
        #[command(flatten)]
        scene: SceneArgs,
        /// A .png file for one picture, a video file (needs ffmpeg), or a folder for numbered PNGs
        #[arg(short, long, value_name = "OUT", value_parser = new_path())]
        output: PathBuf,
        #[command(flatten)]
        args: film::Args,
        #[command(flatten)]
        replay: ReplayArg,
        #[command(flatten)]
        segment: SegmentArgs,
        #[command(flatten)]
        rate: RateArg,
        #[command(flatten)]
        drawing: DrawingArgs,
    },
    /// Play a segment in a window, and look around the scene; saved files show at once
    Play {
        #[command(flatten)]
        scene: SceneArgs,
        #[command(flatten)]
        segment: SegmentArgs,
        /// What happens at the segment's end
        #[arg(long, default_value = "once")]
        repeat: RepeatArg,
        #[command(flatten)]
        replay: ReplayArg,
        #[command(flatten)]
        drawing: DrawingArgs,
    },
    /// Time the frames of a segment
    Bench {
        #[command(flatten)]
        scene: SceneArgs,
        /// Draw every Kth frame
        #[arg(long, value_name = "K", default_value = "1")]
        every: std::num::NonZeroUsize,
        /// Turn N mesh nodes, spread evenly over the scene, by 0.1 radians a frame
        #[arg(long, value_name = "N", default_value_t = 0)]
        movers: usize,
        /// Draw nothing, but time N watches: of moving models, each against the rest of the scene
        #[arg(long, value_name = "N", conflicts_with_all = ["every", "movers", "replies"])]
        watches: Option<usize>,
        /// Time the replies to a client on loopback, while frames leave no pause
        #[arg(long, conflicts_with_all = ["every", "movers"])]
        replies: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        segment: SegmentArgs,
        #[command(flatten)]
        drawing: DrawingArgs,
    },
    /// Load everything, compile every context in use, and list all problems
    Check {
        #[command(flatten)]
        scene: SceneArgs,
        #[command(flatten)]
        drawing: DrawingArgs,
    },
    /// Run the display: show a scene, and take a simulator's commands as JSON lines or CIGI
    #[command(mut_arg("scene", |scene| scene.required_unless_present("config")))]
    Serve(serve::Args),
    /// Check this machine for what serve needs, and say what to do about each failure; takes serve's file and flags
    Doctor(doctor::Args),
    /// Compute a scene's direct and indirect diffuse light, and store it in light maps; needs no GPU
    Bake {
        #[command(flatten)]
        scene: SceneArgs,
        #[command(flatten)]
        args: bake::Args,
    },
    /// Make the height and colour maps of a seeded fractal land that repeats without a seam
    Land(land::Args),
    /// Print a built-in shader, pipeline or material, to copy and change; with no name, list them
    Builtin {
        /// Such as shaders/model.shader
        name: Option<String>,
    },
    /// Print the JSON Schema of all commands, of one, of replies or of events
    Schema(schema::Args),
    /// Print the script that has a shell complete vizir's commands and flags
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}
