//! `.particle.xml`: how long particles live, and how they change over their lives. See `docs/formats.md`.

use crate::{
    Result, SourceLocation, WarningKind, Warnings,
    keyword::{Keyword, keywords},
    xml,
};

/// A kind of particle.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ParticleEffect {
    /// The shortest and longest life, in seconds.
    pub life: [f64; 2],
    /// The channels, indexed by [`Quantity`].
    pub channels: [Channel; 8],
}

/// A value that is chosen at random at birth, and then changes linearly.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Channel {
    /// The least and greatest value at birth.
    pub start: [f64; 2],
    /// The ratio of the value at death to the value at birth.
    pub end_rate: f64,
}

keywords! {
    /// What a channel sets.
    Quantity {
        /// Speed, in metres a second.
        MoveVel,
        /// Spin, in degrees a second.
        RotVel,
        /// The share of the emitter's velocity at birth that is kept.
        Drag,
        /// Half the width, in metres.
        Size,
        /// Red.
        ColR,
        /// Green.
        ColG,
        /// Blue.
        ColB,
        /// Opacity.
        ColA,
    }
}

impl ParticleEffect {
    /// The longest life of a particle, in seconds.
    pub fn longest_life(&self) -> f64 {
        self.life[0].max(self.life[1])
    }

    /// Reads a file.
    pub fn read(file: &SourceLocation, bytes: &[u8], warnings: &mut Warnings) -> Result<Self> {
        xml::read(file, bytes, Some("ParticleEffect"), warnings, |root| {
            let life = [root.required_number("lifeMin")?, root.required_number("lifeMax")?];
            let mut effect = Self { life: life.map(|seconds| seconds.max(0.0)), ..Self::default() };
            for element in root.only("ChannelOverLife") {
                let min = element.number("startMin")?;
                let max = element.number("startMax")?;
                let end_rate = element.number("endRate")?.unwrap_or(1.0);
                match (Quantity::from_word(&element.required_string("channel")?), min) {
                    (Ok(quantity), Some(min)) => {
                        effect.channels[quantity as usize] = Channel { start: [min, max.unwrap_or(min)], end_rate };
                    }
                    (Ok(_), None) => element.warn(WarningKind::Unknown, "a channel with no startMin stays 0"),
                    (Err(cause), _) => element.warn(WarningKind::Unknown, format!("the channel {cause}")),
                }
            }
            Ok(effect)
        })
    }
}
