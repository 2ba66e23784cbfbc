//! Pictures into a video file, through ffmpeg.

use crate::cli::console;
use std::{
    io::{ErrorKind, Read, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread::JoinHandle,
};
use vizir::{Error, Picture, Result};
use vizir_formats::safe_write::Staging;

/// How a kind of video file is encoded. `docs/manual.md` states the quality that each gives.
#[derive(Clone, Copy)]
pub struct Encoding {
    colors: Colors,
    /// ffmpeg's options for the encoder.
    options: &'static str,
}

#[derive(Clone, Copy)]
enum Colors {
    /// The matrix and primaries of ITU-R BT.709 and the sRGB curve, all stated in the stream.
    Bt709,
    /// The matrix of ITU-R BT.601, which decoders assume for streams that cannot state one.
    Bt601,
    /// 256 colours, chosen for each picture.
    Palette,
}

impl Encoding {
    /// `None` if the extension, in lower case, is not a video's.
    pub fn of(extension: &str) -> Option<Self> {
        let (colors, options) = match extension {
            // The default encoder is libx264. It is not named, so that an ffmpeg built without it still works.
            "mp4" | "m4v" | "mov" | "mkv" => (Colors::Bt709, "-crf 18"),
            "webm" => (Colors::Bt709, "-c:v libvpx-vp9 -crf 20 -b:v 0 -cpu-used 3 -row-mt 1"),
            "mpg" | "mpeg" => (Colors::Bt709, "-c:v mpeg2video -q:v 2 -f vob"),
            "avi" => (Colors::Bt601, "-c:v mpeg4 -q:v 2"),
            "ogv" => (Colors::Bt601, "-c:v libtheora -q:v 10"),
            "gif" => (Colors::Palette, ""),
            _ => return None,
        };
        Some(Self { colors, options })
    }
}

impl Colors {
    /// ffmpeg's options for converting from RGB, and for saying how that was done.
    fn options(self) -> String {
        // Most players need 4:2:0, which needs even sides. Without `accurate_rnd`, colours come out darker.
        let yuv = |matrix| {
            format!(
                "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,\
                 scale=out_color_matrix={matrix}:out_range=tv:flags=bicubic+accurate_rnd,format=yuv420p"
            )
        };
        match self {
            // Up to version 6, ffmpeg takes the tags from its options; later ones take them from the pictures.
            Self::Bt709 => format!(
                "{},setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1 \
                 -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 -color_range tv",
                yuv("bt709")
            ),
            Self::Bt601 => yuv("bt601"),
            Self::Palette => "-vf split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1".into(),
        }
    }
}

/// A rate as ffmpeg takes it. NTSC's are 1000/1001 of a multiple of 3, and people write them rounded, as in 29.97.
fn exact_rate(rate: f64) -> String {
    let nominal = (rate * 1.001).round();
    let is_ntsc = nominal >= 12.0 && nominal % 3.0 == 0.0 && (rate - nominal / 1.001).abs() < 0.005;
    if is_ntsc { format!("{}/1001", nominal * 1000.0) } else { rate.to_string() }
}

pub struct Video {
    /// Declared before `staging`, so that ffmpeg has ended before its file is removed.
    ffmpeg: Ffmpeg,
    staging: Staging,
    /// The file's name in `staging`. ffmpeg would read a meaning into a `-`, `:` or `%` of the user's name.
    name: String,
    path: PathBuf,
}

impl Video {
    /// `extension` is that of `path`, in lower case.
    pub fn start(path: &Path, extension: &str, encoding: Encoding, size: [u32; 2], rate: f64) -> Result<Self> {
        let staging = Staging::beside(path).map_err(console::failed(path, "write it"))?;
        let name = format!("video.{extension}");
        let mut command = Command::new("ffmpeg");
        command.args(["-loglevel", "level+error", "-xerror", "-f", "rawvideo", "-pixel_format", "rgb24"]);
        command.args(["-video_size", &format!("{}x{}", size[0], size[1]), "-framerate", &exact_rate(rate), "-i", "-"]);
        command.args(encoding.colors.options().split_whitespace()).args(encoding.options.split_whitespace());
        // Some versions of ffmpeg report no error if the last flush, as they close the file, fails.
        command.args(["-flush_packets", "1"]).arg(&name).current_dir(staging.path());
        Ok(Self { ffmpeg: Ffmpeg::start(command)?, staging, name, path: path.into() })
    }

    pub fn add(&mut self, picture: &Picture) -> Result<()> {
        let written = self.ffmpeg.process.stdin.as_mut().map_or(Ok(()), |input| input.write_all(picture.rgb()));
        // ffmpeg's own message says more than "broken pipe".
        written.or_else(|error| self.ffmpeg.wait().and(Err(error))).map_err(console::failed(&self.path, "write it"))
    }

    pub fn finish(mut self) -> Result<()> {
        let ended = self.ffmpeg.wait();
        ended
            .and_then(|()| self.staging.commit_file(&self.name, &self.path))
            .map_err(console::failed(&self.path, "write it"))
    }
}

/// The running encoder. Dropping it stops it.
struct Ffmpeg {
    process: Child,
    /// Gathers what it prints, in memory, since a log file would be silent on a full disk.
    log: Option<JoinHandle<Vec<u8>>>,
}

impl Ffmpeg {
    fn start(mut command: Command) -> Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut process = command.env("AV_LOG_FORCE_NOCOLOR", "1").spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::new(
                "a video needs ffmpeg, which is not on the PATH; install it (on Debian: apt-get install ffmpeg), \
                 or give -o a folder to get PNGs",
            )
            .with_kind(vizir::ErrorKind::NotFound),
            _ => Error::new(format!("cannot start ffmpeg: {error}")).with_kind(error.kind().into()),
        })?;
        let log = process.stderr.take().map(|mut stderr| {
            std::thread::spawn(move || {
                let mut printed = Vec::new();
                _ = stderr.read_to_end(&mut printed);
                printed
            })
        });
        Ok(Self { process, log })
    }

    /// Ends its input, and waits for it. After a failed write it can exit with 0, so an error that it logs counts too.
    fn wait(&mut self) -> std::io::Result<()> {
        let status = self.process.wait()?;
        let log = self.log.take().and_then(|thread| thread.join().ok()).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let logged = log.lines().find_map(|line| {
            ["[error] ", "[fatal] ", "[panic] "].into_iter().find_map(|level| Some(line.split_once(level)?.1))
        });
        match logged {
            Some(cause) => Err(std::io::Error::other(format!("ffmpeg failed: {cause}"))),
            None if status.success() => Ok(()),
            None => Err(std::io::Error::other(format!("ffmpeg failed ({status}) {log}").trim_end())),
        }
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
