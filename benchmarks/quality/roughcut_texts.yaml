# What is spoken in the rough cut's benchmark. A model wrote it. The rules were tuned on `tuning` alone.
# Some neighbours are alike on purpose, and both are meant. In a scene, two people speak in turn.
tuning:
  voices: ["piper:ljspeech", "en-us"]
  talks:
    - >-
      My grandfather bought this orchard in 1952. There were only forty trees at the time. We now grow eleven
      kinds of apple. The early ones go to the market. The late ones go to the press. Frost is what keeps me
      awake in April. One cold night can take half the crop. Do we ever think of giving up? Every single spring.
      Then the blossom comes out and we forget. Last year we pressed 9,000 bottles of juice. I hope my daughter
      will carry it on.
    - >-
      Today I will show you how to mend a puncture. Start by turning the bicycle upside down. Loosen the left
      nut with a spanner. Loosen the right nut with your fingers. Lift the wheel out of the frame. Take two
      levers and slide them under the tyre. Pump a little air into the tube. Listen for the hiss. Rub the spot
      with sandpaper, and spread the glue thinly. Wait for 5 minutes before you add the patch. Press it down
      hard. That is all there is to it.
    - >-
      I joined the lifeboat crew when I was 19. Nobody in my family had been to sea. The pager went off on my
      very first night. A yacht had lost its mast near the point. I was sick the whole way out. I was sick the
      whole way back, too. We brought three people home. Training takes up every Tuesday evening. The new boat
      can do 25 knots. It cost more than the whole street. People ask whether I get frightened. Of course I do.
    - >-
      The library was nearly closed in 2011. The council said that nobody used it. So we counted everyone who
      came through the door. It came to 600 visitors a week. Children come for the stories. Older people come for
      the warmth. We lend tools as well as books now. The most popular item is a ladder. Volunteers run the desk
      on Saturdays. The roof still leaks over the poetry. We need about 30% more money. I think we will find it.
  scenes:
    - Where have you put the car keys? | I thought you had them. | I left them on the table an hour ago. | Then ask the dog. | This is not funny, we are late. | Look in your other hand.
    - You sold the piano without telling me. | Nobody has played it for years. | My mother played it. | I know. I am sorry. | Who bought it? | A school, just down the road.
    - Is this seat taken? | No. | You look like you have been waiting a while. | Since the 4 o'clock train. | Is anyone coming? | No.
    - The results came back this morning. | And what do they say? | The water is clean. | So we can open the baths again. | Not until the mayor signs. | Leave the mayor to me.
test:
  voices: ["piper:john", "en-gb-x-rp", "piper:cori", "piper:john", "en-us+f3"]
  talks:
    - >-
      I have kept bees on this roof since 2014. The neighbours were nervous at first. A jar of honey each soon
      settled that. One hive holds about 50,000 workers in summer. They fly as far as the railway cutting. In
      spring the honey is pale. In autumn the honey is dark. You learn to move slowly around them. I still get
      stung once or twice a month. The hardest part is the winter. You cannot open the box to look. You put your
      ear against the wood and hope. Would I recommend it? Only to patient people.
    - >-
      This clock was made for a railway station. It arrived here in seven cardboard boxes. Two of the wheels were
      missing altogether. I had to cut new ones by hand. Each wheel has 96 teeth. If one tooth is wrong, the
      whole thing limps. The dial had been painted over three times. Underneath we found the maker's name. He
      finished it in 1887. The pendulum weighs as much as a child. It gains a second on warm days. It loses a
      second on cold days. Next month it goes back on the wall. I shall miss the noise.
    - >-
      Good bread needs only four things. Weigh out 500 grams of flour. Add the salt on one side of the bowl. Add
      the yeast on the other side. Pour in the water a little at a time. The dough should feel sticky. Do not be
      tempted to add more flour. Cover it with a damp cloth. Leave it somewhere warm for an hour. Cut the top
      with a sharp knife. Bake it until it sounds hollow. Let it cool on a rack. Most people skip that step. Most
      people are wrong.
    - >-
      We started the choir with six singers. None of us could read music. Our first concert was in a car park. It
      rained from beginning to end. Twelve people came, and two of them stayed. These days there are 80 of us.
      The youngest is still at school. The oldest has just turned 91. Nobody has to audition. If you can breathe,
      you can join. We sang in the cathedral last December. I could hardly see the page for tears. What comes
      next? We would love to make a record.
    - >-
      The river used to run orange below the mine. No fish had been seen for a century. Our plan was surprisingly
      simple. We dug a chain of shallow ponds. Then we planted them with reeds. The roots trap the iron as the
      water passes. Within 3 years the insects were back. Trout followed soon after. We test the water every
      Monday. The metal has fallen by 95%. An otter was filmed here in March. I have watched that clip a hundred
      times. Other valleys are copying the idea. There is plenty left to clean.
    - >-
      I drive the night bus from the airport. My shift begins at half past ten. The first passengers are
      tourists. The last passengers are bakers. In between I get nurses, cleaners and lost students. Somebody
      falls asleep on every trip. I wake them gently at the depot. Once a man left a cello behind. He came back
      for it 2 weeks later. The city looks kinder when it is empty. Foxes cross the main road like they own it. I
      eat my dinner at sunrise. My wife calls it breakfast. We have argued about that for years.
    - >-
      Before you paint a wall, wash it. Grease will show through any number of coats. Fill the cracks and let
      them dry overnight. Sand them until you cannot feel an edge. Put tape along the top of the skirting board.
      Always begin with the corners. Use a small brush for those. Use a roller for everything else. Work away
      from the window. One litre covers about 12 square metres. The first coat will look terrible. Please do not
      panic. Give it four hours and go again. Peel the tape off while the paint is wet.
    - >-
      My mother opened the shop in 1976. She sold buttons, ribbon and very little else. I did my homework under
      the counter. When the factory closed, trade dried up. We nearly lost the building. Then young people began
      making their own clothes. They had watched videos, but they wanted advice. Now we run classes upstairs.
      There is a waiting list until June. Half of the students are men. That would have amazed her. I have kept
      her old wooden till. It only counts in whole pounds. We round everything down.
    - >-
      The telescope sits at 2,400 metres. Getting here takes most of a day. We come for the dry air. On a good
      night you can see your shadow by starlight. My job is to look for small planets. They pass in front of
      their star and dim it slightly. Imagine a moth crossing a lighthouse. Most signals turn out to be nothing.
      Some signals turn out to be a fault. I have found two real ones. Neither would be a pleasant place to live.
      Does that disappoint me? Not in the least. It makes me fonder of this one.
    - >-
      I took up swimming after my accident. The doctor said it would help my back. At first I could not manage one
      length. A woman in the next lane gave me some tips. She told me to stop fighting the water. By Christmas I
      was doing a mile. Then somebody mentioned the lake. It was 8 degrees that morning. I screamed so loudly that
      the ducks left. Afterwards I felt wonderful all day. Now a group of us go every week. We never swim alone.
      We never stay in too long. The cake is compulsory.
  scenes:
    - Did you lock the back door? | I always lock it. | Then why is it standing open? | Stay here and call the police. | You are not going down there alone. | Bring the torch, then.
    - I have been offered a job in Lisbon. | When did this happen? | About 3 weeks ago. | And you are telling me now. | I wanted to be sure. | Well, are you sure?
    - Your ticket is for yesterday. | That cannot be right. | See for yourself, it says the 14th. | Is there any room on this one? | Only in first class. | Of course there is.
    - How long has the engine made that noise? | Since Tuesday. | You should have stopped on Tuesday. | Can you mend it? | Yes. | Then I will not ask the price.
    - Somebody has been reading my letters. | Why look at me? | You have the only other key. | I lost it in the summer. | You never mentioned that. | You never asked.
    - The soup needs more salt. | The soup is perfect. | Table nine sent it back. | Table nine sends everything back. | She writes for the newspaper. | Pass me the salt.
    - We should turn round before dark. | The hut is just over that ridge. | You said so an hour ago. | This time I can see the chimney. | That is a tree. | We should turn round.
    - What were you doing at the harbour? | Walking my dog. | At 2 in the morning? | He is a poor sleeper. | Your neighbour says you have no dog. | I would like a lawyer.
    - I found this photograph in the attic. | Put it back, please. | Who is the man beside you? | Somebody I used to dance with. | You look so happy. | It was a very good band.
    - The bank wants an answer by Friday. | Tell them we need a month. | I told them that last month. | How much do we owe? | Nearly 40,000. | Sell the top field.
    - You missed the rehearsal again. | My sister was ill. | You do not have a sister. | All right, I was frightened. | Everybody is frightened. | Even you?
    - Is that the last of the boxes? | There is one more in the kitchen. | The place looks enormous now. | It looked like this when we came. | Shall I leave the key? | Put it through the letter box.
    - Captain, the storm has changed course. | How long do we have? | Twenty minutes at most. | Wake the others and tie everything down. | What about the nets? | Leave them where they are.
    - I would like to return this kettle. | Is there something wrong with it? | It whistles. | It is supposed to whistle. | Not when it is empty. | I will fetch the manager.
    - Your essay was remarkably good. | Thank you very much. | I thought so when I wrote it, too. | I can explain. | Please do, I have all afternoon. | Could I sit down first?
    - They have cancelled the wedding. | Whose idea was that? | Hers, apparently. | Good for her. | We have already bought the present. | I always wanted a toaster.
    - Can you hear me up there? | Only just. | The rope is caught on something. | Do not pull it, I am coming down. | Mind the loose stones. | Now you tell me.
    - This painting is not what it seems. | Are you saying it is a fake? | That blue was invented in 1935. | My father paid a fortune for it. | Then he was robbed. | Does anyone else have to know?
    - You are up early. | I never went to bed. | Is it finished? | All but the final page. | May I read it? | Make some coffee first.
    - There is a goat in the garden. | Whose goat is it? | It did not say. | Well, chase it out. | It has eaten your roses. | Hand me my boots.
