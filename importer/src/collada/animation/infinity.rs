//! What a curve does before its first key and after its last.
//!
//! Collada 1.5 says so in attributes of the `<sampler>`. For 1.4, ColladaMax, ColladaMaya and OpenCOLLADA write Maya's
//! "infinity" in a technique of the `<source>` of the times.

use crate::{collada::xml::Element, names, sampling::Extrapolation};
use vizir_formats::{WarningKind, Warnings};

/// What a curve does at one of its ends.
#[derive(Clone, Copy, Default)]
pub struct Infinity {
    pub extrapolation: Extrapolation,
    /// Maya's straight line goes on along the end key's tangent, and the specification's through the last two keys.
    pub follows_tangent: bool,
}

/// Returns what a sampler does before and after its keys. `times` is the `<source>` of its input.
pub fn read(sampler: Element, times: Element, warnings: &mut Warnings) -> [Infinity; 2] {
    [("pre_behavior", "pre_infinity"), ("post_behavior", "post_infinity")].map(|(attribute, extra)| {
        let stated = sampler.attribute(attribute).filter(|&word| word != "UNDEFINED").map(|word| (sampler, word));
        let in_extra = || times.find(extra).or_else(|| sampler.find(extra)).or_else(|| sampler.parent().extra(extra));
        let Some((element, word)) = stated.or_else(|| in_extra().map(|extra| (extra, extra.text()))) else {
            return Infinity::default();
        };
        let word = word.trim().to_ascii_uppercase();
        let extrapolation = match word.as_str() {
            "CONSTANT" | "" => Extrapolation::Constant,
            "GRADIENT" | "LINEAR" => Extrapolation::Linear,
            "CYCLE" => Extrapolation::Cycle,
            "CYCLE_RELATIVE" => Extrapolation::CycleRelative,
            "OSCILLATE" => Extrapolation::Oscillate,
            _ => {
                let cause = format!("a curve cannot repeat as \"{}\"; it holds its end keys", names::abridged(&word));
                element.warn(warnings, WarningKind::Curve, cause);
                Extrapolation::Constant
            }
        };
        Infinity { extrapolation, follows_tangent: word == "LINEAR" }
    })
}
