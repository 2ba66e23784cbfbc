//! The properties of an FBX object, as the file states them or as a take has them at some time.

use glam::{DAffine3, DVec3};
use ufbx::{Element, PropFlags};

/// A time in a take.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub take: &'a ufbx::Anim,
    pub seconds: f64,
}

#[derive(Clone, Copy)]
pub struct Properties<'a> {
    pub element: &'a Element,
    /// `None` for the values without their animation.
    pub moment: Option<Moment<'a>>,
}

impl<'a> Properties<'a> {
    pub fn of(element: &'a Element) -> Self {
        Self { element, moment: None }
    }

    /// Returns a property's first three numbers, unless it is missing or one is not finite.
    pub fn vector(self, name: &str) -> Option<DVec3> {
        let stated = ufbx::find_prop(&self.element.props, name)?;
        let evaluate = |moment: Moment| ufbx::evaluate_prop(moment.take, self.element, name, moment.seconds).value_vec4;
        Some(xyz(self.moment.map_or(stated.value_vec4, evaluate))).filter(|value| value.is_finite())
    }

    pub fn number(self, name: &str) -> Option<f64> {
        self.vector(name).map(|value| value.x)
    }

    pub fn flag(self, name: &str) -> Option<bool> {
        self.number(name).map(|value| value != 0.0)
    }

    pub fn text(self, name: &str) -> Option<&'a str> {
        ufbx::find_prop(&self.element.props, name).map(|property| &*property.value_str)
    }

    /// Whether the object states a property itself, and does not leave it to the file's defaults.
    pub fn states(self, name: &str) -> bool {
        self.element.props.props.iter().any(|property| property.name == name)
    }

    /// Whether any take has keys for a property.
    pub fn is_keyed(self, name: &str) -> bool {
        ufbx::find_prop(&self.element.props, name).is_some_and(|property| property.flags.has_any(PropFlags::ANIMATED))
    }

    /// Returns the node that a property links to.
    pub fn node(self, name: &str) -> Option<&'a ufbx::Node> {
        let links = self.element.connections_dst.iter().filter(|connection| connection.dst_prop == name);
        links.filter_map(|connection| ufbx::as_node(&connection.src)).next()
    }
}

/// Returns a property's name without the groups that it is in: `roughness` for `3dsMax|Parameters|roughness`.
pub fn short_name(name: &str) -> &str {
    name.rsplit('|').next().unwrap_or(name)
}

pub fn xyz(value: ufbx::Vec4) -> DVec3 {
    DVec3::new(value.x, value.y, value.z)
}

#[inline]
pub fn vector(value: &ufbx::Vec3) -> DVec3 {
    DVec3::new(value.x, value.y, value.z)
}

pub fn affine(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23])
}
