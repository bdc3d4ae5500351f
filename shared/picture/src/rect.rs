//! Upright rectangles.

/// `right` and `bottom` lie just outside it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rect {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

impl Rect {
    pub fn new([left, top, right, bottom]: [i32; 4]) -> Rect {
        Rect { left, top, right, bottom }
    }

    pub fn width(self) -> i32 {
        self.right - self.left
    }

    pub fn height(self) -> i32 {
        self.bottom - self.top
    }

    pub(crate) fn centre(self) -> (i32, i32) {
        ((self.left + self.right) / 2, (self.top + self.bottom) / 2)
    }

    /// The smallest that holds both.
    pub fn with(self, other: Rect) -> Rect {
        Rect {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    /// The columns between the two. It is negative if they share columns.
    pub fn gap(self, other: Rect) -> i32 {
        self.left.max(other.left) - self.right.min(other.right)
    }

    /// Whether `rest` lies where the next line of the same text would.
    pub fn wraps_to(self, rest: Rect) -> bool {
        let height = self.height();
        let is_aligned =
            (self.left - rest.left).abs().min((self.right - rest.right).abs()) * 2 < height;
        is_aligned
            && (0..height * 3 / 2).contains(&(rest.top - self.bottom))
            && rest.height() * 4 < height * 5
    }

    /// The rows that the two share. It is negative if there are rows between them.
    pub fn shared_rows(self, other: Rect) -> i32 {
        self.bottom.min(other.bottom) - self.top.max(other.top)
    }
}
