#include "mbconv/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tiksim::mbconv {
namespace {

/// Adds neighbours until one value is left. `products` has a power of two of them.
template <class Number, class Add>
Number tree_of(std::vector<Number>& products, const Add& add) {
  for (std::size_t count = products.size() / 2; count > 0; count /= 2) {
    for (std::size_t i = 0; i < count; ++i) products[i] = add(products[2 * i], products[2 * i + 1]);
  }
  return products.front();
}

// Each arithmetic reads an input's element, and makes a stage's result from its products.

struct FixedPoint {
  using Number = Index;

  static Number read(double stored, Format /*format*/) { return static_cast<Number>(stored); }

  static Number wrapped(Number value, Index bits) {
    return bits == 8    ? Number{static_cast<std::int8_t>(value)}
           : bits == 16 ? Number{static_cast<std::int16_t>(value)}
                        : Number{static_cast<std::int32_t>(value)};
  }

  static Number rescaled(Number value, Index shift) {
    return shift >= 0 ? value / (Number{1} << shift) : wrapped(value * (Number{1} << -shift), 32);
  }

  static Number result(const Block& block, const Stage& stage, std::vector<Number>& products,
                       Number offset, Number gain) {
    const Number mean = block.exact
                            ? std::reduce(products.begin(), products.end()) / std::ssize(products)
                            : tree_of(products, [](Number a, Number b) { return a / 2 + b / 2; });
    const Number sum = wrapped(
        rescaled(mean, stage.sum_shift) + rescaled(offset, stage.offset_shift), stage.working_bits);
    if (stage.relu6) {
      const Number gained = wrapped(sum * gain, stage.working_bits);
      return rescaled(std::clamp<Number>(gained, 0, stage.six), stage.result_shift);
    }
    const Number value = rescaled(wrapped(sum * gain, 32), stage.result_shift);
    const Number limit = Number{1} << (stage.output.bits - 1);
    return block.saturate ? std::clamp(value, -limit, limit - 1)
                          : wrapped(value, stage.output.bits);
  }
};

template <class Real>
struct FloatingPoint {
  using Number = Real;

  static Number read(double stored, Format format) {
    return static_cast<Number>(std::ldexp(stored, static_cast<int>(format.scale)));
  }

  static Number result(const Block& /*block*/, const Stage& stage, std::vector<Number>& products,
                       Number offset, Number gain) {
    const Number value = (tree_of(products, std::plus()) + offset) * gain;
    return stage.relu6 ? std::clamp<Number>(value, 0, 6) : value;
  }
};

template <class Arithmetic>
std::vector<double> evaluate(Tik& tik, const Block& block, const Tensors& tensors) {
  using Number = typename Arithmetic::Number;
  using Values = std::vector<Number>;
  const auto read = [&](const Gm<>& tensor, Format format) {
    Values values;
    for (const double stored : tik.values(tensor).to_doubles())
      values.push_back(Arithmetic::read(stored, format));
    return values;
  };
  // `product(filter, pixel, channel, term)`
  const auto run_stage = [&](Index index, Index pixels, const auto& product) {
    const Stage& stage = block.stages[index];
    const Values filter = read(tensors.stages[index].filter, stage.filter);
    const Values gain = read(tensors.stages[index].gain, stage.gain);
    const Values offset = read(tensors.stages[index].offset, stage.offset);
    Values products(std::size_t{1} << stage.depth());
    Values results;
    for (Index pixel = 0; pixel < pixels; ++pixel) {
      for (Index channel = 0; channel < stage.channels; ++channel) {
        for (Index term = 0; term < stage.terms; ++term)
          products[term] = product(filter, pixel, channel, term);
        std::fill(products.begin() + stage.terms, products.end(), 0);
        results.push_back(
            Arithmetic::result(block, stage, products, offset[channel], gain[channel]));
      }
    }
    return results;
  };
  const auto pointwise = [&](Index index, const Values& input) {
    const Stage& stage = block.stages[index];
    return run_stage(index, std::ssize(input) / stage.terms,
                     [&](const Values& filter, Index pixel, Index channel, Index term) {
                       return input[pixel * stage.terms + term] *
                              filter[term * stage.channels + channel];
                     });
  };

  const Sweep& down = block.down;
  const Sweep& across = block.across;
  const Index out_h = down.outputs();
  const Index out_w = across.outputs();
  const auto depthwise = [&](const Values& x) {
    const Stage& stage = block.depthwise();
    return run_stage(
        1, out_h * out_w, [&](const Values& filter, Index pixel, Index channel, Index tap) {
          const Index row = pixel / out_w * down.stride - down.before + tap / across.filter;
          const Index col = pixel % out_w * across.stride - across.before + tap % across.filter;
          if (row < 0 || row >= down.size || col < 0 || col >= across.size) return Number{0};
          return x[(row * across.size + col) * stage.channels + channel] *
                 filter[channel * stage.terms + tap];
        });
  };

  const Values a = read(tensors.a, block.expand().input);
  const Index image_size = std::ssize(a) / block.images;
  std::vector<double> c;
  for (auto image = a.begin(); image != a.end(); image += image_size) {
    const Values results = pointwise(2, depthwise(pointwise(0, Values(image, image + image_size))));
    c.insert(c.end(), results.begin(), results.end());
  }
  return c;
}

}  // namespace

std::vector<double> expected_c(Tik& tik, const Block& block, const Tensors& tensors) {
  return block.expand().is_float() ? evaluate<FloatingPoint<float>>(tik, block, tensors)
                                   : evaluate<FixedPoint>(tik, block, tensors);
}

std::vector<double> ideal_c(Tik& tik, const Block& block, const Tensors& tensors) {
  return evaluate<FloatingPoint<double>>(tik, block, tensors);
}

}  // namespace tiksim::mbconv
