//! Checks the adapter, and what it draws.

use super::{finding::Finding, test_picture};
use crate::cli::machine;
use std::path::Path;
use vizir::{Gpu, Result, Settings};

const DRIVER_REMEDY: &str =
    "Install the newest driver from the maker of the GPU, restart the machine, and run this again.";

const WRONG_PICTURE_REMEDY: &str = if cfg!(windows) {
    "Install the newest driver from the maker of the GPU. If that does not help, set WGPU_BACKEND=dx12, and send support the files of --report and --picture."
} else {
    "Install the newest driver for the GPU. If that does not help, send support the files of --report and --picture."
};

pub fn adapter() -> (Option<Gpu>, Finding) {
    let gpu = Gpu::new();
    let finding = match &gpu {
        Ok(gpu) if gpu.is_software() => Finding::warning(
            format!("{}: it draws on the CPU, which is too slow for a lesson", machine::adapter(gpu)),
            "Install the GPU's driver. A remote desktop or a virtual machine can hide the GPU, so try at the machine itself.",
        ),
        Ok(gpu) => Finding::fine(machine::adapter(gpu)),
        Err(error) => Finding::failure(error, DRIVER_REMEDY),
    };
    (gpu.ok(), finding)
}

/// Draws the test picture with each of the two default pipelines. The last, or the first that is wrong, is saved as `file`.
pub fn picture(gpu: Option<&Gpu>, display: &Settings, file: Option<&Path>) -> Vec<Finding> {
    let Some(gpu) = gpu else { return vec![Finding::skipped("there is no adapter")] };
    let mut last = None;
    let mut verify = |pipeline| -> Result<Vec<String>> {
        let faults = test_picture::faults(last.insert(test_picture::draw(gpu, pipeline, display.msaa)?));
        Ok(faults.into_iter().map(|fault| format!("with the pipeline {pipeline}, {fault}")).collect())
    };
    let first_faults =
        ["forward", "physical"].into_iter().map(&mut verify).find(|faults| !faults.as_ref().is_ok_and(Vec::is_empty));
    let mut findings = vec![match first_faults {
        None => Finding::fine("colours, a texture, depth, glass, light and a shadow are drawn right"),
        Some(Ok(faults)) => {
            Finding::failure(format!("the test picture is wrong: {}", faults.join("; ")), WRONG_PICTURE_REMEDY)
        }
        Some(Err(error)) => Finding::failure(format!("the test picture cannot be drawn: {error}"), DRIVER_REMEDY),
    }];
    let unsaved = file.zip(last).and_then(|(file, picture)| picture.save(file).err());
    findings.extend(
        unsaved.map(|error| Finding::failure(error, "Give --picture a file in a folder that you can write to.")),
    );
    findings
}
