// The example's program. Its bug: a voice that has ended is deleted, and stays in the list.
namespace quill {

struct Voice {
  long remaining;
  float gain;
};

class Mixer {
public:
  [[gnu::noinline]] void play(long samples) {
    voices_[count_++] = new Voice{samples, 0.5f}; // allocation 1
  }

  [[gnu::noinline]] float mix(long samples) {
    float level = 0;
    for (int i = 0; i < count_; i++) {
      level += advance(voices_[i], samples); // crash 2, deallocation 2
    }
    return level;
  }

private:
  static float advance(Voice *voice, long samples) {
    float gain = voice->gain; // crash 1
    if ((voice->remaining -= samples) <= 0) {
      delete voice; // deallocation 1
    }
    return gain;
  }

  Voice *voices_[8];
  int count_ = 0;
};

} // namespace quill

int main() {
  quill::Mixer mixer;
  mixer.play(256); // allocation 2
  float first = mixer.mix(256); // deallocation 3
  float second = mixer.mix(256); // crash 3
  return first < second;
}
