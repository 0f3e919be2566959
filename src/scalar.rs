//! The numbers that the interpreter takes, and their bytes. PISA is little-endian, whatever the host is.

/// A number that a kernel can be given: `u8` to `u64`, `i8` to `i64`, `f32` or `f64`. A 16-bit float is
/// given as its bits, in a `u16`.
///
/// No other crate can implement it.
pub trait Scalar: Sealed + Copy {}

pub trait Sealed: Sized {
    fn append_to(self, bytes: &mut Vec<u8>);
    fn erase(slice: &mut [Self]) -> Slice<'_>;
}

pub fn bytes_of<T: Scalar>(values: &[T]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size_of_val(values));
    for value in values {
        value.append_to(&mut bytes);
    }
    bytes
}

macro_rules! scalars {
    ($($variant:ident($ty:ty)),*) => {
        /// A slice of any [`Scalar`]. A boxed trait object would keep it borrowed until its owner is dropped.
        pub enum Slice<'a> {
            $($variant(&'a mut [$ty])),*
        }

        impl Slice<'_> {
            pub fn bytes(&self) -> Vec<u8> {
                match self {
                    $(Self::$variant(values) => bytes_of(values)),*
                }
            }

            pub fn set_bytes(&mut self, bytes: &[u8]) {
                match self {
                    $(Self::$variant(values) => {
                        for (value, &bytes) in values.iter_mut().zip(bytes.as_chunks().0) {
                            *value = <$ty>::from_le_bytes(bytes);
                        }
                    })*
                }
            }
        }

        $(
            impl Scalar for $ty {}

            impl Sealed for $ty {
                fn append_to(self, bytes: &mut Vec<u8>) {
                    bytes.extend(self.to_le_bytes());
                }

                fn erase(slice: &mut [Self]) -> Slice<'_> {
                    Slice::$variant(slice)
                }
            }
        )*
    };
}

scalars!(U8(u8), U16(u16), U32(u32), U64(u64), I8(i8), I16(i16), I32(i32), I64(i64), F32(f32), F64(f64));
