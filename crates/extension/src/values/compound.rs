//! Vector-like values as flat lists of numbers, in the order of [`catalog::value`].

use catalog::value::Compound;
use godot::prelude::*;

const TYPES: [(Compound, VariantType); 16] = [
    (Compound::Vector2, VariantType::VECTOR2),
    (Compound::Vector2i, VariantType::VECTOR2I),
    (Compound::Vector3, VariantType::VECTOR3),
    (Compound::Vector3i, VariantType::VECTOR3I),
    (Compound::Vector4, VariantType::VECTOR4),
    (Compound::Vector4i, VariantType::VECTOR4I),
    (Compound::Rect2, VariantType::RECT2),
    (Compound::Rect2i, VariantType::RECT2I),
    (Compound::Plane, VariantType::PLANE),
    (Compound::Quaternion, VariantType::QUATERNION),
    (Compound::Aabb, VariantType::AABB),
    (Compound::Transform2D, VariantType::TRANSFORM2D),
    (Compound::Basis, VariantType::BASIS),
    (Compound::Transform3D, VariantType::TRANSFORM3D),
    (Compound::Projection, VariantType::PROJECTION),
    (Compound::Color, VariantType::COLOR),
];

pub fn of_type(variant_type: VariantType) -> Option<Compound> {
    TYPES.iter().find(|(_, known)| *known == variant_type).map(|(compound, _)| *compound)
}

/// `numbers` has the compound's width.
pub fn build(compound: Compound, numbers: &[f64]) -> Variant {
    let (f, i) = (|at: usize| numbers[at] as f32, |at: usize| numbers[at] as i32);
    let two = |at| Vector2::new(f(at), f(at + 1));
    let three = |at| Vector3::new(f(at), f(at + 1), f(at + 2));
    let four = |at| Vector4::new(f(at), f(at + 1), f(at + 2), f(at + 3));
    let basis = || Basis::from_rows(three(0), three(3), three(6));
    match compound {
        Compound::Vector2 => two(0).to_variant(),
        Compound::Vector2i => Vector2i::new(i(0), i(1)).to_variant(),
        Compound::Vector3 => three(0).to_variant(),
        Compound::Vector3i => Vector3i::new(i(0), i(1), i(2)).to_variant(),
        Compound::Vector4 => four(0).to_variant(),
        Compound::Vector4i => Vector4i::new(i(0), i(1), i(2), i(3)).to_variant(),
        Compound::Rect2 => Rect2::new(two(0), two(2)).to_variant(),
        Compound::Rect2i => Rect2i::from_components(i(0), i(1), i(2), i(3)).to_variant(),
        Compound::Plane => Plane { normal: three(0), d: f(3) }.to_variant(),
        Compound::Quaternion => Quaternion::new(f(0), f(1), f(2), f(3)).to_variant(),
        Compound::Aabb => Aabb::new(three(0), three(3)).to_variant(),
        Compound::Transform2D => Transform2D::from_cols(two(0), two(2), two(4)).to_variant(),
        Compound::Basis => basis().to_variant(),
        Compound::Transform3D => Transform3D::new(basis(), three(9)).to_variant(),
        Compound::Projection => Projection::from_cols(four(0), four(4), four(8), four(12)).to_variant(),
        Compound::Color => Color::from_rgba(f(0), f(1), f(2), f(3)).to_variant(),
    }
}

pub fn numbers(value: &Variant) -> Option<(Compound, Vec<f64>)> {
    fn flat<T: Into<f64>, const N: usize>(parts: impl IntoIterator<Item = [T; N]>) -> Vec<f64> {
        parts.into_iter().flatten().map(Into::into).collect()
    }
    fn of<T: FromGodot>(value: &Variant, split: impl FnOnce(T) -> Vec<f64>) -> Vec<f64> {
        split(value.to())
    }
    let compound = of_type(value.get_type())?;
    let numbers = match compound {
        Compound::Vector2 => of(value, |v: Vector2| flat([v.to_array()])),
        Compound::Vector2i => of(value, |v: Vector2i| flat([v.to_array()])),
        Compound::Vector3 => of(value, |v: Vector3| flat([v.to_array()])),
        Compound::Vector3i => of(value, |v: Vector3i| flat([v.to_array()])),
        Compound::Vector4 => of(value, |v: Vector4| flat([v.to_array()])),
        Compound::Vector4i => of(value, |v: Vector4i| flat([v.to_array()])),
        Compound::Rect2 => of(value, |r: Rect2| flat([r.position, r.size].map(|v| v.to_array()))),
        Compound::Rect2i => of(value, |r: Rect2i| flat([r.position, r.size].map(|v| v.to_array()))),
        Compound::Plane => of(value, |p: Plane| flat([[p.normal.x, p.normal.y, p.normal.z, p.d]])),
        Compound::Quaternion => of(value, |q: Quaternion| flat([[q.x, q.y, q.z, q.w]])),
        Compound::Aabb => of(value, |b: Aabb| flat([b.position, b.size].map(|v| v.to_array()))),
        Compound::Transform2D => of(value, |t: Transform2D| flat([t.a, t.b, t.origin].map(|v| v.to_array()))),
        Compound::Basis => of(value, |b: Basis| flat(b.rows.map(|v| v.to_array()))),
        Compound::Transform3D => {
            of(value, |t: Transform3D| flat(t.basis.rows.into_iter().chain([t.origin]).map(|v| v.to_array())))
        }
        Compound::Projection => of(value, |p: Projection| flat(p.cols.map(|v| v.to_array()))),
        Compound::Color => of(value, |c: Color| flat([[c.r, c.g, c.b, c.a]])),
    };
    Some((compound, numbers))
}
