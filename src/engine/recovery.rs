//! Replaces an engine's graphics device once that is lost, as in a reset of the driver.

use super::{MAX_LOSSES, Renderer, outputs::LostRenderer, runtime::Engine};
use crate::{command::Event, render::device::gpu::Gpu};
use std::time::{Duration, Instant};
use vizir_formats::{Error, ErrorKind, Result};

/// The time between tries to open a device.
const RETRY: Duration = Duration::from_millis(250);

/// How long a driver may take to come back.
pub const RESET_PATIENCE: Duration = Duration::from_secs(10);

impl Engine {
    /// Returns the error that says why its device was lost, until that is replaced. Each picture fails with it.
    pub fn device_loss(&self) -> Option<Error> {
        match &self.outputs.renderer {
            Some(renderer) => renderer.gpu()?.loss(),
            None => self.outputs.lost.as_ref().map(|lost| lost.loss.clone()),
        }
    }

    /// Replaces a lost device by the one that `open` gives, such as [`Gpu::new`], and returns whether the engine can
    /// draw. The scene stays as it is. Call this before each frame: it is quick while the device works, and never waits
    /// for a driver. The loss, and a failure to make up for it, are reported as an [`Event::Problem`].
    ///
    /// `open` must first drop the caller's own textures, surfaces and clones of the lost [`Gpu`]. Direct3D 12 opens no
    /// device on an adapter while anything of the lost one is left.
    pub fn recover(&mut self, open: impl FnOnce() -> Result<Gpu>) -> bool {
        let Some(problems) = self.replace_lost_device(open) else { return false };
        // Files may have changed since they were first read. All else is still worth showing.
        for problem in &problems {
            self.report_once(problem);
        }
        true
    }

    /// Returns the faults of the resources that are left out on the new device, or `None` while there is no device.
    fn replace_lost_device(&mut self, open: impl FnOnce() -> Result<Gpu>) -> Option<Vec<Error>> {
        let Some(loss) = self.device_loss() else { return Some(Vec::new()) };
        if let Some(renderer) = self.outputs.renderer.take() {
            self.outputs.lost = Some(LostRenderer::new(renderer, loss.clone()));
        }
        let lost = self.outputs.lost.as_mut().filter(|lost| lost.next_try <= Instant::now())?;
        let rebuilt = open().and_then(|gpu| {
            // While a GPU's driver restarts, a software one may be all that is listed, and the display would stay on it.
            if gpu.is_software() && !lost.was_software && lost.since.elapsed() < RESET_PATIENCE {
                return Err(Error::new("there is only a software adapter so far").with_kind(ErrorKind::NoAdapter));
            }
            Renderer::rebuild(&lost.blueprint, &gpu, &self.state.scene)
        });
        match rebuilt {
            Ok((renderer, problems)) => {
                self.outputs.replace(renderer);
                self.emit(Event::Problem { error: format!("{loss}; another has taken its place"), code: loss.kind() });
                Some(problems)
            }
            Err(cause) => {
                let failure =
                    Error::new(format!("{loss}; no other can take its place yet: {cause}")).with_kind(loss.kind());
                lost.next_try = Instant::now() + RETRY;
                lost.failure = failure.clone();
                self.report_once(&failure);
                None
            }
        }
    }

    /// Runs `work`, and again on a device from `open` if it failed because the engine's was lost. This waits up to
    /// 10 s for the driver to come back. A resource that can no longer be read is an error, since the picture would
    /// lack it. See [`Engine::recover`].
    pub fn with_recovery<T>(
        &mut self,
        mut open: impl FnMut() -> Result<Gpu>,
        mut work: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        for _ in 0..MAX_LOSSES {
            match work(self) {
                Err(error) if error.kind() == ErrorKind::DeviceLost => {}
                outcome => return outcome,
            }
            if let Some(problem) = self.await_device(&mut open)?.into_iter().next() {
                return Err(problem);
            }
        }
        work(self)
    }

    fn await_device(&mut self, mut open: impl FnMut() -> Result<Gpu>) -> Result<Vec<Error>> {
        loop {
            if let Some(problems) = self.replace_lost_device(&mut open) {
                return Ok(problems);
            }
            match &self.outputs.lost {
                Some(lost) if lost.since.elapsed() > RESET_PATIENCE + RETRY => return Err(lost.failure.clone()),
                _ => std::thread::sleep(RETRY),
            }
            // A load that has ended holds on to the lost device until it is taken in.
            self.poll();
        }
    }

    /// Goes on drawing with another device. The scene stays as it is.
    pub fn set_gpu(&mut self, gpu: &Gpu) -> Result<()> {
        let scene = &self.state.scene;
        // After any problem the old renderer goes on, so the scene must keep the materials that it has read.
        let renderer = scene.world.materials.reload(|| {
            let (renderer, problems) = match (&self.outputs.renderer, &self.outputs.lost) {
                (None, Some(lost)) => Renderer::rebuild(&lost.blueprint, gpu, scene)?,
                _ => Renderer::rebuild(&self.outputs.renderer()?.blueprint(), gpu, scene)?,
            };
            problems.into_iter().next().map_or(Ok(renderer), Err)
        })?;
        self.outputs.replace(renderer);
        Ok(())
    }
}
