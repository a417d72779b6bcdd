// Reads cases, times a peer on each, and prints the results. A peer is built from a problem, untimed;
// `reset` makes it forget what it has learnt, and `solve` is timed.

#pragma once

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

using Json = nlohmann::json;

// Parses a line with its integers kept as text, since they may have any length.
static Json parse(const std::string &line) {
  std::string quoted;
  bool in_string = false, in_number = false;
  for (size_t i = 0; i < line.size(); i++) {
    bool digit = !in_string && (isdigit(line[i]) || line[i] == '-');
    if (digit != in_number) quoted += '"';
    in_number = digit;
    quoted += line[i];
    if (line[i] == '\\') quoted += line[++i];
    else if (line[i] == '"') in_string = !in_string;
  }
  return Json::parse(quoted);
}

static void report(const Json &item, const char *status, int64_t nanos) {
  std::cout << Json{{"Name", item["Name"]}, {"Status", status}, {"Nanos", nanos}} << std::endl;
}

static int64_t thread_nanos() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

// The timer ends the process after that much processor time; zero stops it.
static void set_timer(double seconds) {
  itimerval timer{{}, {time_t(seconds), suseconds_t(std::fmod(seconds, 1) * 1e6)}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

// Runs once, then three more times if that took under 10 ms, and reports the fastest run.
// Time spent waiting for a core is not charged to the peer.
template <class Peer>
static void measure(const Json &item, double timeout) {
  Peer peer(item["Problem"]);
  const char *status = "unknown";
  int64_t best = INT64_MAX;
  for (int run = 0; run == 0 || (run < 4 && best < 10'000'000); run++) {
    peer.reset();
    int64_t cpu = thread_nanos();
    set_timer(timeout);
    auto start = std::chrono::steady_clock::now();
    status = peer.solve();
    std::chrono::nanoseconds wall = std::chrono::steady_clock::now() - start;
    set_timer(0);
    best = std::min({best, int64_t(wall.count()), thread_nanos() - cpu});
  }
  report(item, status, best);
}

// A worker takes the cases in order. If one ends it, that case is unknown and a new worker goes on.
template <class Peer>
static int drive(int argc, char **argv) {
  std::ifstream file(argc > 1 ? argv[1] : "");
  double timeout = argc > 2 ? atof(argv[2]) : 10;
  if (!file || timeout <= 0) return std::cerr << "usage: " << argv[0] << " CASES.jsonl [timeout_seconds]\n", 2;
  std::vector<std::string> lines;
  for (std::string line; getline(file, line);)
    if (!line.empty()) lines.push_back(line);
  size_t &next = *(size_t *)mmap(nullptr, sizeof(size_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  while (next < lines.size()) {
    pid_t worker = fork();
    if (worker < 0) return perror("fork"), 2;
    if (worker == 0) {
      rlimit memory{4ul << 30, 4ul << 30};
      setrlimit(RLIMIT_AS, &memory);
      for (; next < lines.size(); next++) measure<Peer>(parse(lines[next]), timeout);
      _exit(0);
    }
    waitpid(worker, nullptr, 0);
    if (next < lines.size()) report(parse(lines[next++]), "unknown", timeout * 1e9);
  }
  return 0;
}
