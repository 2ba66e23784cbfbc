//! `<source>`: an array seen through its accessor.

use super::{document::Element, numbers::fits};
use vizir_formats::{Result, WarningKind, Warnings};

/// Rows of equal width, with the accessor's offset, stride and unnamed parameters applied.
pub struct Source<T> {
    pub values: Vec<T>,
    /// At least 1.
    pub width: usize,
}

impl<T> Source<T> {
    pub fn rows(&self) -> std::slice::ChunksExact<'_, T> {
        self.values.chunks_exact(self.width)
    }
}

impl<'a> Element<'a> {
    /// The source of numbers that this `<input>` names. They may be NaN.
    pub fn source_floats(self, warnings: &mut Warnings) -> Result<Source<f64>> {
        self.source(Element::floats, warnings)
    }

    /// The source of finite numbers that this `<input>` names.
    pub fn source_finite(self, warnings: &mut Warnings) -> Result<Source<f64>> {
        self.source(Element::finite, warnings)
    }

    /// The source of numbers that this `<input>` names, with 0 and a warning for any that is not finite.
    pub fn source_repaired(self, warnings: &mut Warnings) -> Result<Source<f64>> {
        let mut source = self.source_floats(warnings)?;
        if !source.values.iter().all(|&value| fits(value)) {
            source.values.iter_mut().filter(|value| !fits(**value)).for_each(|value| *value = 0.0);
            let semantic = self.get("semantic").unwrap_or_default();
            self.warn(warnings, WarningKind::Geometry, format!("some {semantic} values are not numbers; 0 is used"));
        }
        Ok(source)
    }

    /// The names in the source that this `<input>` names.
    pub fn source_names(self, warnings: &mut Warnings) -> Result<Vec<&'a str>> {
        Ok(self.source(|array| Ok(array.text().split_ascii_whitespace().collect()), warnings)?.values)
    }

    fn source<T: Copy>(self, parse: impl Fn(Self) -> Result<Vec<T>>, warnings: &mut Warnings) -> Result<Source<T>> {
        let source = self.require("source", "source")?;
        let accessor = source.child("technique_common").and_then(|technique| technique.child("accessor"));
        let linked = accessor.and_then(|accessor| accessor.resolve(accessor.get("source")?, "_array"));
        let array = linked.or_else(|| source.children().find(|child| child.name().ends_with("_array")));
        let array = array.ok_or_else(|| source.error("the <source> has no array"))?;
        array.count("count")?;
        let mut values = parse(array)?;
        let Some(accessor) = accessor else { return Ok(Source { values, width: 1 }) };

        let (offset, stride) = (accessor.count("offset")?.unwrap_or(0), accessor.count("stride")?.unwrap_or(1).max(1));
        let columns = columns(accessor, stride);
        let span = columns.last().map_or(1, |last| last + 1);
        let present = (values.len().saturating_sub(offset) + stride - span) / stride;
        let declared = accessor.count("count")?.unwrap_or(present);
        if declared > present {
            let cause = format!("the accessor counts {declared} rows, and its array holds {present}");
            // Old exporters count numbers, not rows. Any other excess means that data is missing.
            if declared > values.len() && present > 0 {
                return Err(accessor.error(cause));
            }
            accessor.warn(warnings, WarningKind::Geometry, cause);
        }
        let rows = declared.min(present);
        if offset == 0 && columns.len() == stride {
            values.truncate(rows * stride);
        } else {
            let places = (0..rows).flat_map(|row| columns.iter().map(move |column| offset + row * stride + column));
            values = places.map(|place| values[place]).collect();
        }
        Ok(Source { values, width: columns.len() })
    }
}

/// The places in a row that hold data. The specification skips a parameter that has no name, but some exporters name
/// none at all, or give one parameter for a whole matrix.
fn columns(accessor: Element, stride: usize) -> Vec<usize> {
    let named: Vec<bool> = accessor.all("param").map(|param| param.get("name").is_some()).collect();
    let scalars =
        accessor.all("param").all(|param| !param.get("type").is_some_and(|it| it.ends_with(char::is_numeric)));
    let some_skipped = named.contains(&false) || named.len() >= 2;
    if scalars && some_skipped && named.iter().take(stride).any(|&named| named) {
        (0..stride.min(named.len())).filter(|&column| named[column]).collect()
    } else {
        (0..stride).collect()
    }
}
