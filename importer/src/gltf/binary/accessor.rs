//! Accessors: typed elements in a buffer view, which may be interleaved, normalised or sparse.
//!
//! Elements are read where they lie, by index, so a primitive that uses a small part of a large accessor costs only that
//! part. Alignment is not required.

use super::BinaryData;
use crate::gltf::json::{ComponentType, Count, ElementType, Index, Sparse};
use vizir_formats::{Result, SourceLocation};
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

/// An accessor whose elements have all been found to lie within their views.
pub struct Accessor<'a> {
    pub place: SourceLocation,
    pub count: usize,
    pub components: usize,
    component_type: ComponentType,
    is_normalized: bool,
    /// Without it the elements are zeros.
    dense: Option<Elements<'a>>,
    /// The elements that `sparse_values` replace, in rising order.
    sparse_indices: Vec<u32>,
    sparse_values: Elements<'a>,
}

#[derive(Clone, Copy, Default)]
struct Elements<'a> {
    bytes: &'a [u8],
    stride: usize,
}

/// Where some elements lie.
struct Layout {
    view: Index,
    offset: Count,
    count: usize,
    element_size: usize,
}

impl<'a> Accessor<'a> {
    /// `index` must be in range.
    pub(super) fn open(data: &'a BinaryData, index: Index) -> Result<Self> {
        let json = &data.root.accessors[index];
        let place = data.root.accessors.place(index);
        let (count, components) = (json.count.get(), components(json.element_type));
        let element_size = components * size(json.component_type);
        let layout = json.buffer_view.map(|view| Layout { view, offset: json.byte_offset, count, element_size });
        let mut accessor = Self {
            dense: layout.map(|layout| Elements::new(data, layout, &place)).transpose()?,
            place,
            count,
            components,
            component_type: json.component_type,
            is_normalized: json.normalized,
            sparse_indices: Vec::new(),
            sparse_values: Elements::default(),
        };
        if let Some(sparse) = &json.sparse {
            accessor.add_sparse(data, sparse, element_size)?;
        }
        Ok(accessor)
    }

    fn add_sparse(&mut self, data: &'a BinaryData, sparse: &Sparse, element_size: usize) -> Result<()> {
        let Sparse { count, indices, values } = sparse;
        let (count, index_type) = (count.get(), indices.component_type);
        let place = self.place.within("sparse");
        check_unsigned(index_type, &place)?;
        let layout = |view, offset, element_size| Layout { view, offset, count, element_size };
        self.sparse_values = Elements::new(data, layout(values.buffer_view, values.byte_offset, element_size), &place)?;
        let indices = Elements::new(data, layout(indices.buffer_view, indices.byte_offset, size(index_type)), &place)?;
        data.charge(count, size_of::<u32>(), &place)?;
        self.sparse_indices = (0..count).map(|at| unsigned(index_type, indices.at(at))).collect();
        let is_outside = self.sparse_indices.last().is_some_and(|&last| last as usize >= self.count);
        if is_outside || !self.sparse_indices.is_sorted() {
            return Err(place.error(format!("its indices must rise, and stay below the count of {}", self.count)));
        }
        Ok(())
    }

    /// Returns the first `N` components of an element. Those that it lacks are 0.
    #[inline]
    pub fn get<const N: usize>(&self, index: usize) -> [f32; N] {
        let mut values = [0.0; N];
        if let Some(bytes) = self.element(index) {
            for (component, value) in values.iter_mut().enumerate().take(self.components) {
                *value = self.component(&bytes[component * size(self.component_type)..]);
            }
        }
        values
    }

    /// Returns all components of all elements, which must be numbers.
    pub fn finite_values(&self, data: &BinaryData) -> Result<Vec<f32>> {
        data.charge(self.count, self.components * size_of::<f32>(), &self.place)?;
        let mut values = Vec::with_capacity(self.count * self.components);
        for index in 0..self.count {
            values.extend(&self.get::<16>(index)[..self.components]);
        }
        match values.iter().position(|value: &f32| !value.is_finite()) {
            Some(at) => Err(self.place.error(format!("element {} is not a number", at / self.components))),
            None => Ok(values),
        }
    }

    /// Returns its elements as indices of vertices.
    pub fn indices(&self, data: &BinaryData) -> Result<Vec<u32>> {
        check_unsigned(self.component_type, &self.place)?;
        data.charge(self.count, size_of::<u32>(), &self.place)?;
        let index = |at| self.element(at).map_or(0, |bytes| unsigned(self.component_type, bytes));
        Ok((0..self.count).map(index).collect())
    }

    /// Returns the only elements that may be other than zero, in rising order, unless any may be.
    pub fn nonzero_elements(&self) -> Option<&[u32]> {
        self.dense.is_none().then_some(&self.sparse_indices)
    }

    pub(super) fn stored_bytes(&self) -> usize {
        self.dense.unwrap_or_default().bytes.len() + self.sparse_values.bytes.len()
    }

    pub(super) fn hash(&self) -> u128 {
        let hash = |elements: Elements| xxh3_128_with_seed(elements.bytes, elements.stride as u64);
        let parts = [
            self.count as u128,
            self.components as u128,
            self.component_type as u128,
            self.is_normalized.into(),
            hash(self.dense.unwrap_or_default()),
            hash(self.sparse_values),
            xxh3_128(bytemuck::cast_slice(&self.sparse_indices)),
        ];
        xxh3_128(bytemuck::cast_slice(&parts))
    }

    /// Returns the bytes from an element on, unless it is zero.
    #[inline]
    fn element(&self, index: usize) -> Option<&'a [u8]> {
        match self.sparse_indices.binary_search(&(index as u32)) {
            Ok(at) => Some(self.sparse_values.at(at)),
            Err(_) => self.dense.map(|dense| dense.at(index)),
        }
    }

    #[inline]
    fn component(&self, bytes: &[u8]) -> f32 {
        let (value, most) = match self.component_type {
            ComponentType::F32 => return f32::from_le_bytes(first(bytes)),
            ComponentType::I8 => (f32::from(bytes[0] as i8), f32::from(i8::MAX)),
            ComponentType::U8 => (f32::from(bytes[0]), f32::from(u8::MAX)),
            ComponentType::I16 => (f32::from(i16::from_le_bytes(first(bytes))), f32::from(i16::MAX)),
            ComponentType::U16 => (f32::from(u16::from_le_bytes(first(bytes))), f32::from(u16::MAX)),
            ComponentType::U32 => (u32::from_le_bytes(first(bytes)) as f32, u32::MAX as f32),
        };
        if self.is_normalized { (value / most).max(-1.0) } else { value }
    }
}

impl<'a> Elements<'a> {
    fn new(data: &'a BinaryData, layout: Layout, from: &SourceLocation) -> Result<Self> {
        let Layout { view, offset, count, element_size } = layout;
        let bytes = data.view(view, from)?;
        let stride = match data.root.buffer_views[view].byte_stride.get() {
            0 => element_size,
            stride if stride >= element_size => stride,
            stride => return Err(from.error(format!("its elements of {element_size} bytes have a stride of {stride}"))),
        };
        let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(element_size));
        let end = offset.get().saturating_add(length);
        let outside =
            || format!("its {count} elements end at byte {end}, and bufferViews[{}] has {}", view.get(), bytes.len());
        Ok(Self { bytes: bytes.get(offset.get()..end).ok_or_else(|| from.error(outside()))?, stride })
    }

    #[inline]
    fn at(self, index: usize) -> &'a [u8] {
        &self.bytes[index * self.stride..]
    }
}

/// Nothing that is read is a `MAT2` or a `MAT3`, so the padding of their columns does not matter.
fn components(element_type: ElementType) -> usize {
    match element_type {
        ElementType::Scalar => 1,
        ElementType::Vec2 => 2,
        ElementType::Vec3 => 3,
        ElementType::Vec4 | ElementType::Mat2 => 4,
        ElementType::Mat3 => 9,
        ElementType::Mat4 => 16,
    }
}

#[inline]
fn size(component_type: ComponentType) -> usize {
    match component_type {
        ComponentType::I8 | ComponentType::U8 => 1,
        ComponentType::I16 | ComponentType::U16 => 2,
        ComponentType::U32 | ComponentType::F32 => 4,
    }
}

fn check_unsigned(component_type: ComponentType, place: &SourceLocation) -> Result<()> {
    match component_type {
        ComponentType::U8 | ComponentType::U16 | ComponentType::U32 => Ok(()),
        _ => Err(place.error("indices must be unsigned integers")),
    }
}

#[inline]
fn unsigned(component_type: ComponentType, bytes: &[u8]) -> u32 {
    match size(component_type) {
        1 => bytes[0].into(),
        2 => u16::from_le_bytes(first(bytes)).into(),
        _ => u32::from_le_bytes(first(bytes)),
    }
}

#[inline]
fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    *bytes.first_chunk().expect("an element lies within its view")
}
