//! Pictures into a video file, through ffmpeg.

use crate::console;
use std::{
    io::{ErrorKind, Read, Seek, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};
use tempfile::TempDir;
use vizir::{Error, Picture, Result};

const EXTENSIONS: [&str; 10] = ["mp4", "m4v", "mov", "mkv", "webm", "avi", "mpg", "mpeg", "ogv", "gif"];

pub fn is_video(extension: &str) -> bool {
    EXTENSIONS.contains(&extension)
}

pub struct Video {
    ffmpeg: Child,
    /// What ffmpeg prints. A pipe that nobody reads would stall it.
    log: std::fs::File,
    /// The file grows here, beside its final place, so that a failure leaves an earlier video as it was.
    folder: TempDir,
    name: PathBuf,
    path: PathBuf,
}

impl Video {
    /// `extension` is that of `path`, in lower case, and `folder` is its folder.
    pub fn start(
        (folder, path, extension): (&Path, &Path, &str),
        [width, height]: [u32; 2],
        rate: f64,
    ) -> Result<Self> {
        let folder = TempDir::with_prefix_in(".vizir-", folder).map_err(console::failed(path, "write it"))?;
        let log = tempfile::tempfile_in(&folder).map_err(console::failed(path, "write it"))?;
        let name = PathBuf::from(format!("video.{extension}"));
        let mut command = Command::new("ffmpeg");
        command.args(["-loglevel", "error", "-f", "rawvideo", "-pixel_format", "rgb24"]);
        command.args(["-video_size", &format!("{width}x{height}"), "-framerate", &rate.to_string(), "-i", "-"]);
        if extension != "gif" {
            // Most players need 4:2:0, which needs even sides.
            let filter = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,format=yuv420p";
            command.args(["-vf", filter, "-colorspace", "bt709"]);
        }
        command.arg(&name).current_dir(&folder).stdin(Stdio::piped()).stdout(Stdio::null());
        let started = log.try_clone().and_then(|log| command.stderr(log).spawn());
        let ffmpeg = started.map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::new(
                "a video needs ffmpeg, which is not on the PATH; install it (on Debian: apt-get install ffmpeg), \
                 or give -o a folder to get PNGs",
            ),
            _ => Error::new(format!("cannot start ffmpeg: {error}")),
        })?;
        Ok(Self { ffmpeg, log, folder, name, path: path.into() })
    }

    pub fn add(&mut self, picture: &Picture) -> Result<()> {
        let written = self.ffmpeg.stdin.as_mut().map_or(Ok(()), |input| input.write_all(picture.rgb()));
        // ffmpeg's own words say more than "broken pipe".
        written.or_else(|error| self.wait().and(Err(console::failed(&self.path, "write it")(error))))
    }

    fn wait(&mut self) -> Result<()> {
        let status = self.ffmpeg.wait().map_err(console::failed(&self.path, "write it"))?;
        if status.success() {
            return Ok(());
        }
        let mut words = String::new();
        _ = self.log.rewind().and_then(|()| self.log.read_to_string(&mut words));
        Err(Error::new(format!(
            "{}: ffmpeg failed ({status}): {}",
            self.path.display(),
            words.lines().next().unwrap_or_default()
        )))
    }

    pub fn finish(mut self) -> Result<()> {
        self.wait()?;
        std::fs::rename(self.folder.path().join(&self.name), &self.path)
            .map_err(console::failed(&self.path, "write it"))
    }
}
