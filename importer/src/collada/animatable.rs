//! Numbers that a channel may animate, such as a light's colour or a material's opacity.

use super::xml::Element;
use std::cell::RefCell;
use vizir_formats::Result;

/// Replaces the static numbers of an element by those that it has at some time.
pub type Animate<'f, 'a> = &'f dyn Fn(Element<'a>, &mut [f64]);

/// The [`Animate`] that leaves every number as the file states it.
pub fn still(_: Element, _: &mut [f64]) {}

/// A value, with the element at which a channel would aim.
#[derive(Clone, Copy)]
pub struct Animatable<'a, T> {
    element: Option<Element<'a>>,
    /// The value without its animation.
    pub value: T,
}

pub type Number<'a> = Animatable<'a, f64>;

/// Red, green, blue and alpha, as the file has them.
pub type Color<'a> = Animatable<'a, [f64; 4]>;

impl<T> Animatable<'_, T> {
    /// Returns a value that the file does not state.
    pub fn fixed(value: T) -> Self {
        Self { element: None, value }
    }
}

impl<'a> Number<'a> {
    /// Reads an element that holds a number, or wraps a `<float>`.
    pub fn read(element: Element<'a>) -> Result<Self> {
        Ok(Self { element: Some(element.value_holder()), value: element.number()? })
    }

    /// Reads an [extra](Element::extra). Extras have no schema, so one that is not a number counts as absent.
    pub fn extra(owner: Element<'a>, name: &str) -> Option<Self> {
        Self::read(owner.extra(name)?).ok()
    }

    pub fn at(self, animate: Animate<'_, 'a>) -> f64 {
        self.keyed_at(animate).unwrap_or(self.value)
    }

    /// Returns the value that its keys give, if it has any.
    pub fn keyed_at(self, animate: Animate<'_, 'a>) -> Option<f64> {
        let mut value = [f64::NAN];
        animate(self.element?, &mut value);
        Some(value[0]).filter(|value| !value.is_nan())
    }
}

impl<'a> Color<'a> {
    /// Reads an element that holds three or four numbers.
    pub fn read(element: Element<'a>) -> Result<Option<Self>> {
        let numbers = element.finite_floats()?;
        let value = std::array::from_fn(|index| numbers.get(index).copied().unwrap_or(1.0));
        Ok((numbers.len() >= 3).then_some(Self { element: Some(element), value }))
    }

    pub fn at(self, animate: Animate<'_, 'a>) -> [f64; 4] {
        let mut value = self.value;
        self.element.inspect(|&element| animate(element, &mut value));
        value
    }

    pub fn rgb_at(self, animate: Animate<'_, 'a>) -> [f64; 3] {
        let [red, green, blue, _] = self.at(animate);
        [red, green, blue]
    }

    /// Takes a factor out of the static colour. Exporters multiply that by an intensity, but not the colour's keys.
    pub fn divide(&mut self, factor: f64) {
        self.value[..3].iter_mut().for_each(|channel| *channel /= factor);
    }

    pub fn brightest(self) -> f64 {
        self.value[..3].iter().fold(0.0, |most, channel| channel.abs().max(most))
    }
}

/// Returns the elements that `evaluate` reads, each once. Which it reads must not depend on their values.
pub fn elements_read_by<'a>(evaluate: impl FnOnce(Animate<'_, 'a>)) -> Vec<Element<'a>> {
    let found = RefCell::new(Vec::new());
    evaluate(&|element, _| found.borrow_mut().push(element));
    let mut found = found.into_inner();
    found.sort_unstable();
    found.dedup();
    found
}
