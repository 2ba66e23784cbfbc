//! `<source>`: an array seen through its accessor.

use super::element::Element;
use crate::source::fits_f32;
use vizir_formats::{Result, WarningKind, Warnings};

/// Rows of equal width, with the accessor's offset, stride and unnamed parameters applied.
pub struct Table<T> {
    pub values: Vec<T>,
    /// At least 1.
    pub width: usize,
}

impl<T> Table<T> {
    pub fn rows(&self) -> std::slice::ChunksExact<'_, T> {
        self.values.chunks_exact(self.width)
    }
}

impl<'a> Element<'a> {
    /// The source of numbers that this `<input>` names. They may be NaN.
    pub fn float_table(self, warnings: &mut Warnings) -> Result<Table<f64>> {
        self.table(Element::floats, warnings)
    }

    /// The source of finite numbers that this `<input>` names.
    pub fn finite_table(self, warnings: &mut Warnings) -> Result<Table<f64>> {
        self.table(Element::finite_floats, warnings)
    }

    /// The source of numbers that this `<input>` names, with 0 and a warning for any that is not finite.
    pub fn repaired_table(self, warnings: &mut Warnings) -> Result<Table<f64>> {
        let mut source = self.float_table(warnings)?;
        if !source.values.iter().all(|&value| fits_f32(value)) {
            source.values.iter_mut().filter(|value| !fits_f32(**value)).for_each(|value| *value = 0.0);
            let semantic = self.attribute("semantic").unwrap_or_default();
            self.warn(warnings, WarningKind::Geometry, format!("some {semantic} values are not numbers; 0 is used"));
        }
        Ok(source)
    }

    /// The names in the source that this `<input>` names.
    pub fn names(self, warnings: &mut Warnings) -> Result<Vec<&'a str>> {
        Ok(self.table(|array| Ok(array.text().split_ascii_whitespace().collect()), warnings)?.values)
    }

    /// The array of this `<source>`: the one that its accessor names, else its own.
    pub fn array(self) -> Option<Self> {
        let linked = self.accessor().and_then(|accessor| accessor.link("source", "_array"));
        linked.or_else(|| self.children().find(|child| child.name().ends_with("_array")))
    }

    fn accessor(self) -> Option<Self> {
        self.child("technique_common")?.child("accessor")
    }

    fn table<T: Copy>(self, parse: impl Fn(Self) -> Result<Vec<T>>, warnings: &mut Warnings) -> Result<Table<T>> {
        let source = self.require_link("source", "source")?;
        let array = source.array().ok_or_else(|| source.error("the <source> has no array"))?;
        array.count("count")?;
        let mut values = parse(array)?;
        let Some(accessor) = source.accessor() else { return Ok(Table { values, width: 1 }) };

        let offset = accessor.count("offset")?.unwrap_or(0);
        let stride = stride(accessor, values.len().saturating_sub(offset))?;
        let columns = columns(accessor, stride);
        let span = columns.last().map_or(1, |last| last + 1);
        let present = (values.len().saturating_sub(offset) + stride - span) / stride;
        let declared = accessor.count("count")?.unwrap_or(present);
        if declared > present {
            let cause = format!("the accessor counts {declared} rows, and its array holds {present}");
            // Old exporters count numbers, not rows. Any other excess means that data is missing, though a morph can do
            // without some targets.
            if declared > values.len() && present > 0 && source.parent().name() != "morph" {
                return Err(accessor.error(cause));
            }
            accessor.warn(warnings, WarningKind::Geometry, cause);
        }
        let rows = declared.min(present);
        if offset == 0 && columns.len() == stride {
            values.truncate(rows * stride);
        } else {
            let indices = (0..rows).flat_map(|row| columns.iter().map(move |column| offset + row * stride + column));
            values = indices.map(|index| values[index]).collect();
        }
        Ok(Table { values, width: columns.len() })
    }
}

/// The distance between rows in an array of `length` values. The specification's default is 1, but exporters leave the
/// stride out, or at 1, where the parameters say how wide a row is.
fn stride(accessor: Element, length: usize) -> Result<usize> {
    let stated = accessor.count("stride")?;
    if let Some(stride @ 2..) = stated {
        return Ok(stride);
    }
    let width: usize = accessor.all("param").map(|param| type_width(param.attribute("type"))).sum();
    let rows = accessor.count("count")?;
    // One cell of a matrix is also animated through a single `float4x4`, whose rows would not fit.
    let fits = match rows {
        Some(rows) if stated == Some(1) => rows.checked_mul(width) == Some(length),
        Some(rows) => rows.saturating_mul(width) <= length,
        None => stated != Some(1) && length.is_multiple_of(width),
    };
    Ok(if fits { width.max(1) } else { 1 })
}

/// The number of values in a parameter of a type such as `float`, `float3` or `float4x4`.
fn type_width(kind: Option<&str>) -> usize {
    let sizes = kind.unwrap_or_default().trim_start_matches(char::is_alphabetic).splitn(2, 'x');
    sizes.filter_map(|size| size.parse::<usize>().ok().filter(|size| (1..=7).contains(size))).product()
}

/// The columns of a row that hold data. The specification skips a parameter that has no name, but some exporters name
/// none at all, or give one parameter for a whole matrix.
fn columns(accessor: Element, stride: usize) -> Vec<usize> {
    let named: Vec<bool> = accessor.all("param").map(|param| param.attribute("name").is_some()).collect();
    let scalars = accessor
        .all("param")
        .all(|param| !param.attribute("type").is_some_and(|kind| kind.ends_with(char::is_numeric)));
    let some_skipped = named.contains(&false) || named.len() >= 2;
    if scalars && some_skipped && named.iter().take(stride).any(|&named| named) {
        (0..stride.min(named.len())).filter(|&column| named[column]).collect()
    } else {
        (0..stride).collect()
    }
}
