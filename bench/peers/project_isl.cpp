// Times isl on projections: removes all but the first two dimensions, makes what is left free of quantifiers, and
// removes redundant pieces and constraints. That is the answer that `omega-cli project` gives.
// Usage: project_isl CASES.jsonl [timeout_seconds]
//
// A case with a "Claim" is not timed fairly: its status tells whether the claim is that same set.

#include <isl/set.h>

#include "harness.hpp"

class Peer {
  static inline isl_ctx *ctx = isl_ctx_alloc();
  std::string text, claim;
  isl_set *set = nullptr, *shadow = nullptr;

 public:
  explicit Peer(const Json &problem) : text(problem["Set"]), claim(problem.value("Claim", "")) {}

  ~Peer() {
    isl_set_free(set);
    isl_set_free(shadow);
  }

  void reset() {
    shadow = isl_set_free(shadow);
    isl_set_free(set);
    set = isl_set_read_from_str(ctx, text.c_str());
  }

  const char *solve() {
    shadow = isl_set_project_out(set, isl_dim_set, 2, isl_set_dim(set, isl_dim_set) - 2);
    set = nullptr;
    shadow = isl_set_coalesce(isl_set_compute_divs(shadow));
    if (!shadow) return "unknown";
    if (claim.empty()) return "projected";
    set = isl_set_read_from_str(ctx, claim.c_str());
    isl_bool is_equal = isl_set_is_equal(set, shadow);
    return is_equal == isl_bool_error ? "unknown" : is_equal ? "equal" : "different";
  }
};

int main(int argc, char **argv) { return drive<Peer>(argc, argv); }
