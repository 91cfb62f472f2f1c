#include "batch/tune/search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <random>
#include <set>
#include <span>

namespace tiksim {
namespace {

constexpr std::size_t kBatch = 3;            ///< Points measured side by side.
constexpr std::size_t kScattered = 12;       ///< Points measured before the model is asked.
constexpr std::size_t kAlwaysMeasured = 24;  ///< With fewer, the model may not rule a point out.
constexpr std::size_t kScreened = 48;
constexpr std::size_t kShortlist = 500;  ///< Points screened in one round, at most.
constexpr std::size_t kLeaders = 4;
constexpr Index kPoolSize = 3000;
constexpr std::size_t kMaxTried = 20000;
constexpr double kOptimism = 3;  ///< Deviations by which a point may beat its prediction.

/// Learns which pairs of values never fit together, such as two large sides of a tile.
class Clashes {
 public:
  void learn(const Point& point, bool fits) {
    for (const Pair& pair : pairs_of(point)) {
      Index& misses = misses_[pair];
      misses = fits || misses == kHasFitted ? kHasFitted : misses + 1;
    }
  }

  bool likely(const Point& point) const {
    return std::ranges::any_of(pairs_of(point), [&](const Pair& pair) {
      const auto found = misses_.find(pair);
      return found != misses_.end() && found->second >= kProof;
    });
  }

 private:
  using Pair = std::array<Index, 4>;  ///< An axis and its value, twice.
  static constexpr Index kHasFitted = -1;
  static constexpr Index kProof = 100;

  static std::vector<Pair> pairs_of(const Point& point) {
    std::vector<Pair> pairs;
    for (Index i = 0; i < std::ssize(point); ++i) {
      for (Index j = 0; j < i; ++j) pairs.push_back({i, point[i], j, point[j]});
    }
    return pairs;
  }

  std::map<Pair, Index> misses_;
};

class Search {
 public:
  explicit Search(const SearchProblem& problem) : problem_(problem), model_(problem.dimensions) {
    for (const Dimension& dimension : problem.dimensions) extents_.push_back(dimension.size);
  }

  void run() {
    measure_first(1, {problem_.start});
    while (problem_.remaining() > 0 && tried_.size() < kMaxTried) {
      const bool scatter = points_.size() < kScattered;
      const std::vector<Point> ranked = scatter ? scattered() : promising();
      const bool measured = measure_first(scatter ? kScattered - points_.size() : kBatch, ranked);
      if (ranked.empty() || (!scatter && !measured)) return;
    }
  }

 private:
  Index below(Index bound) { return static_cast<Index>(random_() % bound); }

  /// Asks about several points at once, since a question costs more than a point does.
  void screen(std::span<const Point> points) {
    std::vector<Point> unknown;
    for (const Point& point : points) {
      if (unknown.size() == kScreened) break;
      if (!fits_.contains(point) && std::ranges::count(unknown, point) == 0)
        unknown.push_back(point);
    }
    const std::vector<bool> fit = problem_.fit(unknown);
    for (std::size_t i = 0; i < unknown.size(); ++i) {
      fits_[unknown[i]] = fit[i];
      clashes_.learn(unknown[i], fit[i]);
    }
  }

  /// Measures the first `count` that fit, and says whether any did.
  bool measure_first(std::size_t count, const std::vector<Point>& ranked) {
    std::vector<Point> batch;
    for (std::size_t i = 0; i < ranked.size(); ++i) {
      if (batch.size() == count || std::ssize(batch) == problem_.remaining()) break;
      if (!fits_.contains(ranked[i])) screen(std::span(ranked).subspan(i));
      if (tried_.insert(ranked[i]).second && fits_.at(ranked[i])) batch.push_back(ranked[i]);
    }
    const auto costs = problem_.measure(batch);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (!costs[i]) continue;
      points_.push_back(batch[i]);
      costs_.push_back(*costs[i]);
    }
    return !batch.empty();
  }

  /// All untried points of a small grid, or a sample of a large one, in random order.
  std::vector<Point> scattered() {
    const Index total = element_count(extents_);
    std::vector<Point> pool;
    for (Index i = 0; i < std::min(total, kPoolSize); ++i) {
      Point point = unravel(i, extents_);
      for (std::size_t axis = 0; total > kPoolSize && axis < point.size(); ++axis) {
        point[axis] = below(extents_[axis]);
      }
      if (tried_.contains(point)) continue;
      pool.push_back(std::move(point));
      std::swap(pool.back(), pool[below(std::ssize(pool))]);
    }
    return pool;
  }

  /// `scattered`, and points that differ from one of the best in a few dimensions.
  std::set<Point> candidates() {
    std::vector<std::pair<double, Point>> leaders;
    leaders.reserve(points_.size());
    for (std::size_t i = 0; i < points_.size(); ++i) leaders.emplace_back(costs_[i], points_[i]);
    std::ranges::sort(leaders);

    const std::vector<Point> sample = scattered();
    std::set<Point> pool(sample.begin(), sample.end());
    for (Index i = 0; i < kPoolSize; ++i) {
      Point point = leaders[i % kLeaders].second;
      for (Index changes = 1 + below(3); changes > 0; --changes) {
        const Index axis = below(std::ssize(extents_));
        point[axis] = below(extents_[axis]);
      }
      if (!tried_.contains(point)) pool.insert(std::move(point));
    }
    return pool;
  }

  /// The untried points one step from the best.
  std::set<Point> neighbours() const {
    const Point& best = points_[std::ranges::min_element(costs_) - costs_.begin()];
    std::set<Point> near;
    for (std::size_t axis = 0; axis < best.size(); ++axis) {
      for (Index value = 0; value < extents_[axis]; ++value) {
        if (problem_.dimensions[axis].ordered && std::abs(value - best[axis]) > 1) continue;
        Point point = best;
        point[axis] = value;
        if (!tried_.contains(point)) near.insert(std::move(point));
      }
    }
    return near;
  }

  /// By expected improvement, without those that cannot win even on the most hopeful reading. The
  /// best point's neighbours always stay, since a model of smooth costs misses a narrow optimum.
  std::vector<Point> promising() {
    // The model learns speeds, not times: how bad the worst points are matters little.
    const double least = std::ranges::min(costs_);
    std::vector<double> losses;
    losses.reserve(costs_.size());
    for (const double cost : costs_) losses.push_back(1 - least / cost);
    model_.fit(points_, losses);

    std::vector<std::pair<double, Point>> scored;
    const std::set<Point> near = neighbours();
    std::set<Point> pool = candidates();
    pool.insert(near.begin(), near.end());
    for (const Point& point : pool) {
      const auto [mean, deviation] = model_.predict(point);
      const bool hopeless = points_.size() >= kAlwaysMeasured && mean - kOptimism * deviation > 0;
      if (hopeless && !near.contains(point)) continue;
      const double z = -mean / std::max(deviation, 1e-9);
      const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
      const double improvement =
          deviation * (z * std::erfc(-z / std::numbers::sqrt2) / 2 + density);
      scored.emplace_back(-improvement, point);
    }
    std::ranges::sort(scored);
    std::vector<Point> ranked;
    ranked.reserve(scored.size());
    for (auto& [score, point] : scored) {
      if (near.contains(point) || (ranked.size() < kShortlist && !clashes_.likely(point)))
        ranked.push_back(std::move(point));
    }
    return ranked;
  }

  const SearchProblem& problem_;
  Surrogate model_;
  Clashes clashes_;
  Shape extents_;
  std::mt19937_64 random_;
  std::map<Point, bool> fits_;
  std::set<Point> tried_;
  std::vector<Point> points_;
  std::vector<double> costs_;
};

}  // namespace

void search(const SearchProblem& problem) { Search(problem).run(); }

}  // namespace tiksim
